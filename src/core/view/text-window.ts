import type { Lane } from "../exchange/lane";
import type { Subject } from "./subject";
import type { Chip, Highlight, TextWindow } from "./types";

const CHIP_CHARACTERS = 8000;
const SIDE_CHARACTERS = 16_000;

/**
 * The deltas of a lane around the cursor, about `reach` on each side. The window moves in jumps,
 * so that the text does not flow anew at every step.
 */
export function textWindow(
  subject: Subject,
  lane: Lane,
  event: number,
  reach: number,
  extra: Highlight[] = [],
): TextWindow {
  const deltaCount = lane.countAt(event);
  const anchor = Math.floor(deltaCount / reach) * reach;
  const length = lane.startOf(deltaCount);
  const current = Math.max(0, deltaCount - 1);
  const first = Math.min(
    current,
    Math.max(anchor - reach, lane.deltaHolding(Math.max(0, length - SIDE_CHARACTERS)), 0),
  );
  const end = Math.min(anchor + 2 * reach, lane.deltaHolding(length + SIDE_CHARACTERS) + 1, lane.deltaCount);
  const highlights = [
    ...extra,
    ...subject.findings.flatMap(({ span, severity }) =>
      span?.lane === lane ? [{ start: span.start, end: span.end, kind: severity }] : [],
    ),
  ];
  return {
    lane: lane.id,
    deltaCount,
    length,
    chips: Array.from({ length: end - first }, (_, at) => chip(subject, lane, first + at, highlights)),
    before: first > 0 ? { count: first, event: lane.eventOf(first - 1) } : undefined,
    after: end < lane.deltaCount ? { count: lane.deltaCount - end, event: lane.eventOf(end) } : undefined,
    highlights,
  };
}

function chip({ exchange }: Subject, lane: Lane, delta: number, highlights: Highlight[]): Chip {
  const event = lane.eventOf(delta);
  const [start, end] = [lane.startOf(delta), lane.startOf(delta + 1)];
  // Of a very long delta, show the part with the trouble.
  const trouble = highlights.find((highlight) => highlight.start >= start && highlight.start < end)?.start ?? start;
  const offset = Math.max(start, Math.min(trouble - CHIP_CHARACTERS / 8, end - CHIP_CHARACTERS));
  const shownEnd = Math.min(end, offset + CHIP_CHARACTERS);
  const tokens = exchange.answer.findChoice(lane.choice ?? 0)?.tokenLog.at(event);
  return {
    event,
    offset,
    text: lane.text.slice(offset, shownEnd),
    omitted: end - start > CHIP_CHARACTERS ? [offset - start, end - shownEnd] : undefined,
    gap: exchange.frames.gap(event),
    tokens: tokens?.count,
    probability: tokens?.probability,
  };
}
