import type { Call, Choice, Exchange } from "../exchange/model";
import { memoize } from "../util/memo";
import { type ArgumentsReading, isObjectText, readArguments } from "./arguments-reading";
import { isCompleteCall } from "./completeness";
import { callInContent, callInReasoning, parseTrack } from "./leaks";

export interface RecoveredCall {
  name: string;
  arguments: string;
  /** What was undone to get it; empty for a call that needed nothing. */
  how: string;
}

const REPAIRS: Readonly<Record<ArgumentsReading["kind"], string>> = {
  sound: "",
  empty: "empty arguments read as {}",
  "double-encoded": "arguments decoded once more",
  resent: "resent arguments counted once",
  incomplete: "missing brackets closed",
  invalid: "text after the arguments dropped",
  "not-object": "",
};

/** The calls that the model meant, where that differs from what was sent and is plain. Never mixed with the wire. */
export const recoveredCalls: (choice: Choice, exchange: Exchange) => RecoveredCall[] | undefined = memoize(
  (_: Choice, { ending, tools, formats }: Exchange) => [ending, tools, formats],
  (choice, exchange) => {
    if (!exchange.ending) return undefined;
    const calls = [...choice.calls.map((call) => recover(call, choice, exchange)), ...leakedCalls(choice, exchange)];
    return calls.some(({ how }) => how !== "") ? calls : undefined;
  },
);

function leakedCalls(choice: Choice, exchange: Exchange): RecoveredCall[] {
  const leak = callInContent(choice, exchange);
  const track = leak && leak.form !== "fenced" ? choice.content : callInReasoning(choice, exchange) && choice.reasoning;
  if (!track) return [];
  const { parsers, message } = parseTrack(track, exchange);
  const how = `read from the ${track.channel} by the ${parsers.tool} parser`;
  return message.toolCalls
    .filter((call) => isObjectText(call.arguments))
    .map((call) => ({ name: call.name, arguments: call.arguments, how }));
}

/** A name less the template token, and all after it, that a parser left in. */
function cleanName(name: string): string {
  return name.replace(/<[|｜].*/s, "").trim();
}

function recover(call: Call, choice: Choice, exchange: Exchange): RecoveredCall {
  const reading = call.takesJson && isCompleteCall(call, choice, exchange) ? readArguments(call) : undefined;
  const name = cleanName(call.name) || call.name;
  const restated = isObjectText(call.restatedArguments ?? "") ? call.restatedArguments : undefined;
  const steps = [
    call.flaws.has("index-reused") && "split from the call before it at the same index",
    call.flaws.has("name-split") && "name pieces joined",
    name !== call.name && "markup dropped from the name",
    call.flaws.has("not-string") && "the JSON value taken as the arguments",
    restated ? "arguments taken from the finished item" : reading?.meant !== undefined && REPAIRS[reading.kind],
  ];
  return {
    name,
    arguments: restated ?? reading?.meant ?? call.args.text.toString(),
    how: steps.filter(Boolean).join("; "),
  };
}
