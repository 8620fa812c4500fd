/** Log viewers list the newest record first, and so do their exports. */

import { DONE } from "../../apis/members";
import { MEBIBYTE } from "../../util/bytes";

/** Such a log is held in memory. */
export const MAX_REVERSED_BYTES = 32 * MEBIBYTE;

/** A date and time, or a time, before any JSON of the line. */
const TIME = /^[^{\n]{0,80}?((?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?)/;
/** One step back may be midnight. */
const LEAST_STEPS_BACK = 2;
const SURE_STEPS_BACK = 5;

export interface NumberedLine {
  text: string;
  line: number;
}

export function isNewestFirst(head: string): boolean {
  if (!TIME.test(head)) return false;
  let [previous, stepsBack, count] = ["", 0, 0];
  for (const [, time = ""] of head.matchAll(new RegExp(TIME, "gm"))) {
    if (previous !== "" && time > previous) return false;
    if (time < previous) stepsBack++;
    previous = time;
    count++;
  }
  // Times in whole seconds seldom differ, but no stream starts with its end marker.
  if (stepsBack > 0 && head.split("\n", 1)[0]?.includes(DONE)) return true;
  // A few steps back among many records are excerpts, which a person has put in another order.
  return stepsBack >= Math.max(LEAST_STEPS_BACK, Math.min(count / 2, SURE_STEPS_BACK));
}

/** Reverses the records. A line without a time belongs to the record before it. */
export function reverseRecords(lines: readonly NumberedLine[]): NumberedLine[] {
  const records: NumberedLine[][] = [];
  for (const line of lines) {
    if (TIME.test(line.text) || records.length === 0) records.push([]);
    records.at(-1)?.push(line);
  }
  return records.reverse().flat();
}
