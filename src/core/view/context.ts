import type { Exchange, Output } from "../exchange/model";
import type { Channel, DeltaTrack } from "../exchange/track";
import type { Finding } from "../rules/rule";
import type { Overview } from "./types";

/** What a view is made from: an exchange, and either the wire's answer or our parse of it. */
export interface ViewContext {
  exchange: Exchange;
  output: Output;
  findings: readonly Finding[];
  parserWarnings: Overview["parserWarnings"];
}

const BY_IMPORTANCE: readonly Channel[] = [
  "error",
  "malformed",
  "call",
  "arguments",
  "content",
  "reasoning",
  "refusal",
  "transcript",
  "recovered",
  "markup",
  "finish",
  "role",
  "usage",
  "done",
  "note",
  "ignored",
];

export function byImportance(a: DeltaTrack, b: DeltaTrack): number {
  return BY_IMPORTANCE.indexOf(a.channel) - BY_IMPORTANCE.indexOf(b.channel);
}

/** The track that gives an event its colour. */
export function mainTrack(output: Output, event: number): DeltaTrack | undefined {
  return output.tracksAt(event).sort(byImportance)[0];
}

export function labelOf({ channel, source, choice }: DeltaTrack, output: Output): string {
  const name =
    channel === "call" || channel === "arguments" ? `call ${source}` : channel === "note" ? "event" : channel;
  return output.choiceCount > 1 && choice !== undefined ? `${choice}: ${name}` : name;
}

/** `count` positions spread evenly from 0 to `last`, or all of them if there are fewer. */
export function spreadEvenly(last: number, count: number): number[] {
  const steps = Math.min(last, count - 1);
  return Array.from({ length: steps + 1 }, (_, step) => (steps === 0 ? 0 : Math.round((step * last) / steps)));
}
