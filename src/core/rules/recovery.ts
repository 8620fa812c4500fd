import type { Call } from "../exchange/call";
import type { Choice } from "../exchange/choice";
import type { Exchange } from "../exchange/exchange";
import { type ArgumentsReading, readArguments } from "./arguments-reading";
import { isWholeCall } from "./wholeness";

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
export function recoveredCalls(choice: Choice, exchange: Exchange): RecoveredCall[] | undefined {
  if (!exchange.ending) return undefined;
  const calls = choice.calls.map((call) => recover(call, choice, exchange));
  return calls.some(({ how }) => how !== "") ? calls : undefined;
}

/** A name less the template token, and all after it, that a parser left in. */
export function cleanName(name: string): string {
  return name.replace(/<[|｜].*/s, "").trim();
}

function recover(call: Call, choice: Choice, exchange: Exchange): RecoveredCall {
  const reading = call.takesJson && isWholeCall(call, choice, exchange) ? readArguments(call) : undefined;
  const name = cleanName(call.name) || call.name;
  const steps = [
    call.flaws.has("index-reused") && "split from the call before it at the same index",
    call.flaws.has("name-split") && "name pieces joined",
    name !== call.name && "markup dropped from the name",
    call.flaws.has("not-string") && "the JSON value taken as the arguments",
    reading?.meant !== undefined && REPAIRS[reading.kind],
  ];
  return { name, arguments: reading?.meant ?? call.args.text.toString(), how: steps.filter(Boolean).join("; ") };
}
