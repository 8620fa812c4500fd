import { isSpecial, type ReasoningFormat, spellings } from "../format";
import type { StartState } from "../types";
import type { Evidence } from "./evidence";
import type { Fit } from "./rank";

export interface ReasoningFit extends Fit<ReasoningFormat> {
  /** The start state that the text shows, where the format's default would misread it. */
  start?: StartState;
  /** Where the reasoning ends; 0 if it has no end. */
  end: number;
  /** Only a closer speaks for it. */
  isHeadless: boolean;
}

/** How well a format's blocks account for the text; nothing if the text has none of its markers in their places. */
export function reasoningFit(evidence: Evidence, format: ReasoningFormat): ReasoningFit | undefined {
  const { think, answer } = format;
  const opens = evidence.hasAt(think?.open) || (think?.anywhere === true && evidence.has(think.open));
  const closes = evidence.has(think?.close) && (opens || spellings(think?.close).some(isSpecial));
  const end = closes ? evidence.endOf(think?.close) : 0;
  const wraps = evidence.hasAt(answer?.open, end);
  if (!opens && !closes && !(wraps && isWrapper(evidence, format))) return undefined;
  // A block in mid-text, in a format whose opener counts only at the start, is being talked about.
  if (!opens && evidence.indexOf(think?.open) < end) return undefined;
  const needed: StartState = closes ? "think_start" : "think_end";
  const start = opens || closes === (think?.start === "open") ? undefined : needed;
  return { format, score: [Number(opens) + Number(closes) + Number(wraps)], start, end, isHeadless: closes && !opens };
}

/** With no reasoning before it, `<response>` or `<answer>` is as likely the answer's own XML, unlike a special token. */
function isWrapper(evidence: Evidence, { answer }: ReasoningFormat): boolean {
  return spellings(answer?.open).some((opener) => !/^<\w+>\s*$/.test(opener) && evidence.has(opener));
}
