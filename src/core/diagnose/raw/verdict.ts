import type { Exchange } from "../../exchange/model";
import { isObjectText } from "../../rules/arguments-reading";
import { describeRow, isDifferent, type Row } from "../compare/rows";
import { faultsOf } from "../faults";
import type { RawParse } from "./reading";

export interface RawVerdict {
  /** `request` is its token limit. */
  lookAt: "server" | "model" | "request" | "nobody" | "unknown";
  explanation: string;
}

const verdict = (lookAt: RawVerdict["lookAt"], explanation: string): RawVerdict => ({ lookAt, explanation });

/** `rows` set our parse against the server's. */
export function judgeRaw(rows: readonly Row[], reading: RawParse, exchange: Exchange, doubt?: string): RawVerdict {
  const difference = rows.find(isDifferent);
  const firstDifference = difference && `The parses part in ${describeRow(difference, "ours", "the server's")}.`;
  const { warnings, toolCalls } = reading.message;
  const [choice] = exchange.output.choices;
  const isTruncated = choice?.firstFinish?.meaning === "length";
  const badCall = toolCalls.findIndex((call) => !isObjectText(call.arguments));
  const flaw = warnings[0]?.message ?? (badCall >= 0 && `The arguments of call ${badCall} are no JSON object.`);

  if (doubt && (firstDifference || flaw)) {
    const callsAgree = toolCalls.length > 0 && !rows.some((row) => row.call !== undefined && isDifferent(row));
    return verdict(
      "unknown",
      `${callsAgree ? "The calls agree. " : ""}${firstDifference || flaw} That proves nothing, as ${doubt}.`,
    );
  }
  if (flaw && isTruncated) return verdict("request", `The token limit cut the raw text: raise it. ${flaw}`);
  if (flaw) return verdict("model", `The raw text is already wrong, so look at the model. ${flaw}`);
  if (firstDifference && toolCalls.length === 0 && choice?.calls.length) {
    const cause = "The call may have been forced into plain JSON, or be in a format that needs another parser.";
    return verdict("unknown", `The server found a call, and our parsers find none. ${cause}`);
  }
  if (firstDifference)
    return verdict("server", `The raw text is sound, so look at the server's parser. ${firstDifference}`);

  const faults = faultsOf(exchange);
  const ofModel = faults.find(({ culprit }) => culprit === "model" || culprit === "unknown");
  if (ofModel)
    return verdict("model", `The server passed on what was written, so look at the model. ${ofModel.message}`);
  const agreement = "Our parse of the raw text agrees with the server's.";
  const [fault] = faults;
  if (!fault) return verdict("nobody", agreement);
  return verdict(
    fault.culprit === "server" ? "server" : "request",
    `${agreement} The fault lies elsewhere: ${fault.message}`,
  );
}
