import type { DeltaTrack } from "../exchange/track";
import type { ViewContext } from "./context";
import type { Chip, Highlight, TextWindow } from "./types";

const CHIP_CHARACTERS = 8000;
const SIDE_CHARACTERS = 16_000;

/**
 * The deltas of a track around the cursor, about `reach` on each side. The window moves in jumps,
 * so that the text does not flow anew at every step.
 */
export function textWindow(
  context: ViewContext,
  track: DeltaTrack,
  event: number,
  reach: number,
  extra: Highlight[] = [],
): TextWindow {
  const deltaCount = track.countAt(event);
  const anchor = Math.floor(deltaCount / reach) * reach;
  const length = track.startOf(deltaCount);
  const current = Math.max(0, deltaCount - 1);
  const first = Math.min(
    current,
    Math.max(anchor - reach, track.deltaHolding(Math.max(0, length - SIDE_CHARACTERS)), 0),
  );
  const end = Math.min(anchor + 2 * reach, track.deltaHolding(length + SIDE_CHARACTERS) + 1, track.deltaCount);
  const highlights = [
    ...extra,
    ...context.findings.flatMap(({ span, severity }) =>
      span?.track === track ? [{ start: span.start, end: span.end, kind: severity }] : [],
    ),
  ];
  return {
    track: track.id,
    deltaCount,
    length,
    chips: Array.from({ length: end - first }, (_, at) => chip(context, track, first + at, highlights)),
    before: first > 0 ? { count: first, event: track.eventOf(first - 1) } : undefined,
    after: end < track.deltaCount ? { count: track.deltaCount - end, event: track.eventOf(end) } : undefined,
    highlights,
  };
}

function chip({ exchange }: ViewContext, track: DeltaTrack, delta: number, highlights: Highlight[]): Chip {
  const event = track.eventOf(delta);
  const [start, end] = [track.startOf(delta), track.startOf(delta + 1)];
  // Of a very long delta, show the part with the trouble.
  const trouble = highlights.find((highlight) => highlight.start >= start && highlight.start < end)?.start ?? start;
  const offset = Math.max(start, Math.min(trouble - CHIP_CHARACTERS / 8, end - CHIP_CHARACTERS));
  const shownEnd = Math.min(end, offset + CHIP_CHARACTERS);
  const tokens = exchange.output.findChoice(track.choice ?? 0)?.tokenLog.at(event);
  return {
    event,
    offset,
    text: track.text.slice(offset, shownEnd),
    omitted: end - start > CHIP_CHARACTERS ? [offset - start, end - shownEnd] : undefined,
    gap: exchange.frames.gap(event),
    tokens: tokens?.count,
    probability: tokens?.probability,
  };
}
