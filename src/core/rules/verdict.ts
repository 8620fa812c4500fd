import { textIn } from "../exchange/choice";
import type { Choice, Exchange } from "../exchange/model";
import { pluralize, truncate } from "../util/words";
import { endsLikeFinishedText, isTruncated, stoppedAtLimit, unfinishedCall } from "./completeness";
import { limitEvidence } from "./limit";

/** What the server said of a choice's end, against what the evidence says. */
export interface Verdict {
  status: "right" | "wrong" | "unclear" | "pending";
  said: string | null;
  /** Null where the trace cannot tell. */
  expected: string | null;
  /** Sentences, with the API's words in backticks. */
  explanation: string;
}

/** Other words for a model's own end. */
const NATURAL_END = /^(eos(_token)?|end(_turn)?|stop(_sequence)?|completed?|tool_(use|calls?))$/i;

type Judgement = Omit<Verdict, "said">;

const unclear = (explanation: string): Judgement => ({ status: "unclear", expected: null, explanation });
const right = (expected: string, explanation: string): Judgement => ({ status: "right", expected, explanation });
const wrong = (expected: string, why: string): Judgement => ({
  status: "wrong",
  expected,
  explanation: `It should have said \`${expected}\`: ${why}.`,
});

export function judgeFinish(choice: Choice, exchange: Exchange): Verdict {
  const said = choice.firstFinish?.said ?? null;
  const opening = said === null ? "The server gave no finish reason." : `The server said \`${truncate(said, 40)}\`.`;
  if (!exchange.ending) {
    const explanation = said === null ? "The answer is still arriving." : `${opening} Waiting for the token count.`;
    return { status: "pending", said, expected: null, explanation };
  }
  if (said === null && exchange.hasLost("envelope"))
    return { said, ...unclear("This form of trace keeps no finish reason.") };
  if (said === null && exchange.hasLost("ending")) {
    return { said, ...unclear("The trace stops before any finish reason, so it cannot tell how the answer ended.") };
  }
  const { status, expected, explanation } = judge(choice, exchange);
  return { status, expected, explanation: `${opening} ${explanation}`, said };
}

function judge(choice: Choice, exchange: Exchange): Judgement {
  const { said = "", meaning } = choice.firstFinish ?? {};
  if (meaning === "error" || (!meaning && exchange.flaws.has("server-error")))
    return unclear("It reported an error instead of finishing.");
  if (!meaning && (choice.otherOutputs.has("audio") || textIn(choice, "transcript")))
    return unclear("OpenAI ends a stream of audio without one.");
  if (!meaning && isTruncated(exchange))
    return unclear("The stream broke off, so the trace cannot tell how the answer would have ended.");
  if (meaning === "content_filter")
    return unclear("A filter ended the answer, which the trace can neither confirm nor refute.");

  if (meaning === "other")
    return unclear("The server ended the response for a reason of its own, which the trace cannot check.");

  const limit = limitEvidence(choice, exchange);
  const atLimit = limit.state === "reached" || limit.state === "passed";
  if (meaning === "length") {
    if (atLimit) return right(said, `That is right: ${limit.reason}.`);
    if (limit.state === "unknown") return unclear(`The trace cannot confirm that: ${limit.reason}.`);
    return unclear(`But ${limit.reason}, so the server's own cap or the end of the context must have ended it.`);
  }
  const { length } = exchange.api.words;
  const cutCall = unfinishedCall(choice);
  if (cutCall) {
    const cut = `the arguments of call ${cutCall.position} stop ${cutCall.json.insideString ? "inside a string" : "before their JSON closes"}`;
    if (atLimit) return wrong(length, `${limit.reason}; ${cut}`);
    if (limit.state === "unknown" && !callsContradict(choice, exchange)) {
      return unclear(`The trace cannot tell whether it should be \`${length}\`: ${cut}, but ${limit.reason}.`);
    }
  }
  const looksComplete =
    choice.calls.length > 0 || endsLikeFinishedText(choice) || choice.firstFinish?.matchedStop === true;
  if (stoppedAtLimit(choice, exchange) || (limit.state === "reached" && !looksComplete && meaning !== "stop")) {
    return wrong(length, `${limit.reason}; the text does not end like a finished one`);
  }
  return judgeUncut(choice, exchange, looksComplete);
}

/** With no proof of a cut, the calls decide. */
function judgeUncut(choice: Choice, exchange: Exchange, looksComplete: boolean): Judgement {
  const { calls, firstFinish } = choice;
  const { words } = exchange.api;
  const holds =
    calls.length > 0 ? `the answer holds ${pluralize(calls.length, "tool call")}` : "the answer holds no tool call";
  const expected =
    (calls.length > 0 && (calls[0]?.type === "legacy" ? words.legacyCall : words.toolCalls)) || words.stop;
  if (
    firstFinish &&
    calls.length === 0 &&
    exchange.hasGaps &&
    (firstFinish.meaning === "tool_calls" || !exchange.stream)
  ) {
    return unclear("The trace shows no call, but some of its data is missing.");
  }
  if (firstFinish?.meaning === "unknown" && !NATURAL_END.test(firstFinish.said))
    return unclear("The API does not define that, and the trace cannot tell what the server means by it.");
  if (!firstFinish || firstFinish.meaning === "unknown" || callsContradict(choice, exchange))
    return wrong(expected, holds);

  const limit = limitEvidence(choice, exchange);
  if (limit.state === "reached") {
    return unclear(
      `The trace cannot tell whether it should be \`${words.length}\`: ${limit.reason}, yet the output looks finished.`,
    );
  }
  if (limit.state === "unknown" && !looksComplete) {
    return unclear(`That fits, but the trace cannot rule out a cut at the limit: ${limit.reason}.`);
  }
  const forced =
    firstFinish.meaning === "stop" && expected !== words.stop
      ? ", and `tool_choice` forced it, where either word passes"
      : "";
  if (!words.toolCalls)
    return right(
      firstFinish.said,
      `That is right: ${limit.state === "unknown" ? "the output ends like a whole one" : limit.reason}.`,
    );
  return right(
    firstFinish.said,
    `That is right: ${holds}${forced}${limit.state === "unknown" ? "" : `; ${limit.reason}`}.`,
  );
}

/** The finish says that there are calls and there are none, or the reverse. */
export function callsContradict({ firstFinish, calls }: Choice, { api, request }: Exchange): boolean {
  if (firstFinish?.meaning === "tool_calls") return calls.length === 0;
  // OpenAI itself answers `stop` when tool_choice forces the call.
  return (
    firstFinish?.meaning === "stop" &&
    calls.length > 0 &&
    api.words.toolCalls !== undefined &&
    !(api.words.mayStopAfterForcedCall && request?.toolChoice.mode === "required")
  );
}
