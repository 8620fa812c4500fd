import type { Call } from "../exchange/model";
import type { DeltaTrack } from "../exchange/track";
import { JsonScanner, scanJson } from "../json/scanner";
import { NO_NODE } from "../json/tree";
import { memoize } from "../util/memo";

/** What is wrong with a finished call's arguments. `meant` is the intended JSON object, if that is unambiguous. */
export type ArgumentsReading =
  | { kind: "sound" | "empty" | "double-encoded"; meant: string }
  | { kind: "resent"; meant: string; start: number; isCumulative: boolean }
  | { kind: "incomplete" | "invalid" | "not-object"; meant?: string };

/** Each attempt scans the whole text, and resent arguments are found in the first few attempts. */
const MAX_RESEND_TRIES = 32;
const OPENING_CHARACTERS = 16;

/** Classifies a call's arguments. The result is cached, so the call must be finished. */
export const readArguments: (call: Call) => ArgumentsReading = memoize(() => [], read);

/** In the end of a stream: a last fragment that is a whole object, and ends as the fragments before it do. */
export function readResentTail({ args }: Call): ArgumentsReading | undefined {
  if (args.deltaCount < 2) return undefined;
  const start = args.startOf(args.deltaCount - 1);
  const [before, meant] = [args.text.slice(0, start).trim(), args.text.slice(start)];
  const isResent =
    /[^\s"{}[\]:,]/.test(before) &&
    isObjectText(meant) &&
    [meant, meant.slice(0, -1)].some((text) => text.endsWith(before));
  return isResent ? { kind: "resent", meant, start, isCumulative: false } : undefined;
}

export function isObjectText(text: string): boolean {
  return /^\s*\{/.test(text) && scanJson(text).status === "complete";
}

function read(call: Call): ArgumentsReading {
  const text = call.args.text.toString();
  const { status } = call.json;
  if (status === "empty") return { kind: "empty", meant: "{}" };
  if (status === "complete") {
    if (/^\s*\{/.test(text)) return { kind: "sound", meant: text };
    const inner: unknown = /^\s*"/.test(text) && JSON.parse(text);
    return typeof inner === "string" && isObjectText(inner)
      ? { kind: "double-encoded", meant: inner }
      : { kind: "not-object" };
  }
  const resent = findCumulative(call.args) ?? findRestart(call.args);
  if (resent) return resent;
  const meant = status === "open" ? text + closersOf(call) : text.slice(0, new JsonScanner().scan(text));
  // A second value after the first may be a second call, so it is unclear which one was intended.
  const isPlain = isObjectText(meant) && !/^[\s,]*["{]/.test(text.slice(meant.length));
  return { kind: status === "open" ? "incomplete" : "invalid", meant: isPlain ? meant : undefined };
}

function findCumulative(args: DeltaTrack): ArgumentsReading | undefined {
  let last = args.textOf(0);
  for (let delta = 1; delta < args.deltaCount; delta++) {
    const next = args.textOf(delta);
    if (!next.startsWith(last)) return undefined;
    last = next;
  }
  return isObjectText(last) ? { kind: "resent", meant: last, start: args.startOf(1), isCumulative: true } : undefined;
}

/** Finds a fragment at which the arguments start again from the beginning. */
function findRestart(args: DeltaTrack): ArgumentsReading | undefined {
  const squeeze = (text: string): string => text.replace(/\s+/g, "");
  const all = squeeze(args.text.toString());
  let length = 0;
  for (let delta = 1, tries = 0; delta < args.deltaCount && tries < MAX_RESEND_TRIES; delta++) {
    length += squeeze(args.textOf(delta - 1)).length;
    const followsEmptyObject = length === 2 && all.startsWith("{}");
    if (!followsEmptyObject && !all.startsWith(all.slice(0, Math.min(length, OPENING_CHARACTERS)), length)) continue;
    tries++;
    const start = args.startOf(delta);
    const meant = args.text.slice(start);
    if ((followsEmptyObject || all.startsWith(all.slice(0, length), length)) && isObjectText(meant)) {
      return { kind: "resent", meant, start, isCumulative: false };
    }
  }
  return undefined;
}

function closersOf({ tree, args }: Call): string {
  let closers = "";
  for (let id = tree.openNodeAt(args.text.length); id !== NO_NODE; id = tree.node(id).parent) {
    const { kind } = tree.node(id);
    closers += kind === "object" ? "}" : kind === "array" ? "]" : "";
  }
  return closers;
}
