import { isBlank } from "../../rules/leaks";
import { counted } from "../../util/words";
import { type Check, inconclusive, pass } from "./check";

/** Judges that several checks share. The rules have passed the answer: these ask if it put the server to the test. */

export const RAN_OUT = inconclusive("The model ran out of tokens first.");

export const answered: Check["judge"] = ({ firstFinish, content }) => {
  if (firstFinish?.meaning === "length") return RAN_OUT;
  if (firstFinish?.meaning !== "stop" || isBlank(content)) return inconclusive("The model did not answer in text.");
  return pass(`The answer ends with \`${firstFinish.said}\`.`);
};

export const cutAtLimit: Check["judge"] = (_, { answer: { choices }, api }) => {
  if (choices.some(({ firstFinish }) => firstFinish?.meaning !== "length"))
    return inconclusive("The model finished before the limit, or the answer cannot show that it did not.");
  const subject = choices.length > 1 ? `Each of ${counted(choices.length, "choice")}` : "The answer";
  return pass(`${subject} ends with \`${api.words.length}\`.`);
};

export const called: Check["judge"] = ({ calls, firstFinish }) => {
  if (firstFinish?.meaning === "length") return RAN_OUT;
  if (calls.length === 0) return inconclusive("The model called no tool.");
  return pass(`The answer has ${counted(calls.length, "sound call")}, and ends with \`${firstFinish?.said}\`.`);
};

export const scored: Check["judge"] = ({ content, tokenLog }) =>
  isBlank(content)
    ? inconclusive("The model wrote no content to match logprobs with.")
    : pass(`The logprobs of ${counted(tokenLog.scored, "token")} cover the content.`);
