/**
 * The trace inside an exported page. It is a list of records, each a header in JSON and then the bytes of some frames.
 * Only the page that it was written into reads it, so it has no version.
 */

import type { SavedAnalysis } from "../exchange/model";
import type { ResponseHead } from "../http";
import type { Skip } from "../inspection";
import type { AnalysisOptions } from "../store/store";
import type { Ending, ExchangeStart } from "../trace/types";
import { MEBIBYTE } from "../util/bytes";
import { formatSize } from "../util/words";

/** A page holds its trace in memory, and a browser's strings end at about 512 MiB. */
export const MAX_PAGE_BYTES = 400 * MEBIBYTE;
/** Each record starts with the lengths of its header and of its bytes, in four bytes each. */
export const PREFIX_BYTES = 8;

export function describePageLimit(subject: string, remedy: string): string {
  return `${subject} is over ${formatSize(MAX_PAGE_BYTES)}, which is the limit for a page in a browser. ${remedy}`;
}

/** The first record. */
export interface TraceHeader {
  name: string;
  form: string;
  failure?: string;
  skipped: Skip[];
  omitsPrompt?: boolean;
  options: AnalysisOptions;
}

/** Frames come before their exchange, a bounded number in each record. */
export interface FramesHeader {
  frames: [length: number, line: number, time: number | null, flags: number][];
}

export interface ExchangeHeader {
  start: Omit<ExchangeStart, "body">;
  /** Pieces of requests that no earlier record has. They are numbered in order. */
  pieces: string[];
  /** The request's body, as runs of pieces. */
  body?: [first: number, count: number][];
  response?: ResponseHead;
  ending?: Ending;
  gapEvents: readonly number[];
  analysis: SavedAnalysis;
}
