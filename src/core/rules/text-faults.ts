import type { DeltaTrack } from "../exchange/track";
import { memoize } from "../util/memo";

const REPEAT = { longestUnit: 200, leastCopies: 8, leastCharacters: 200 };
const LEAST_WHITE_SPACE = 100;
const LEAST_RESENT_CHARACTERS = 20;

const BROKEN_CHARACTER = /[\ufffd\p{Cs}]/u;
const ESCAPED_REPLACEMENT = /(?<!\\)\\ufffd/i;
const progressIn = memoize(
  () => [],
  (_: DeltaTrack) => ({ offset: 0 }),
);

/** Finds the first U+FFFD or lone surrogate. Each call continues from where the previous one stopped. */
export function findBrokenCharacter(track: DeltaTrack): number | undefined {
  const progress = progressIn(track);
  const from = progress.offset;
  const text = track.text.slice(from);
  const escaped = track.channel === "arguments" ? text.search(ESCAPED_REPLACEMENT) : -1;
  const plain = text.isWellFormed() ? text.indexOf("\ufffd") : text.search(BROKEN_CHARACTER);
  const at = escaped >= 0 ? escaped : plain;
  // Resume a little earlier in case an escape is split across deltas, but never inside a surrogate pair.
  const next = Math.max(0, (at >= 0 ? at : text.length) - 8);
  progress.offset = from + ((text.codePointAt(next - 1) ?? 0) > 0xffff ? next - 1 : next);
  return at >= 0 ? from + at : undefined;
}

/** Finds the shortest string that repeats at the end of a text, and where the repetition begins. */
export function findFinalLoop(track: DeltaTrack): { unit: string; start: number } | undefined {
  const tailStart = Math.max(0, track.text.length - 2 * REPEAT.longestUnit * REPEAT.leastCopies);
  const tail = track.text.slice(tailStart);
  for (let period = 1; period <= REPEAT.longestUnit; period++) {
    let start = tail.length - period;
    while (start > 0 && tail[start - 1] === tail[start - 1 + period]) start--;
    if (start >= 0 && tail.length - start >= Math.max(REPEAT.leastCharacters, period * REPEAT.leastCopies)) {
      return { unit: tail.slice(start, start + period), start: tailStart + start };
    }
  }
  return undefined;
}

/** The length of the white space that ends a text, if it is too long to be layout. */
export function findFinalWhiteSpace({ text }: DeltaTrack): number | undefined {
  const endsBlank = text.length >= LEAST_WHITE_SPACE && text.slice(text.length - LEAST_WHITE_SPACE).trim() === "";
  return endsBlank ? text.length - text.toString().trimEnd().length : undefined;
}

/** The first delta that repeats earlier ones, if every delta is the whole text so far or the last one is. */
export function findResentDelta(track: DeltaTrack): { delta: number; isCumulative: boolean } | undefined {
  const last = track.deltaCount - 1;
  const lastText = track.textOf(last);
  if (last === 0 || lastText.length < LEAST_RESENT_CHARACTERS) return undefined;
  let grown = 0;
  const extendsPrevious = (delta: number): boolean => {
    const [before, text] = [track.textOf(delta - 1), track.textOf(delta)];
    return text.length > before.length && text.startsWith(before);
  };
  while (grown < last && extendsPrevious(grown + 1)) grown++;
  if (grown === last && last >= 2) return { delta: 1, isCumulative: true };
  const repeatsAll = lastText.trim() === track.text.slice(0, track.startOf(last)).trim();
  return repeatsAll ? { delta: last, isCumulative: false } : undefined;
}
