import type { Lane } from "../exchange/lane";
import { Column } from "../util/column";
import { clipped, literalPattern } from "../util/words";
import { byImportance, labelOf, mainLane, type Subject } from "./subject";
import type { EventRow, TimelineCell } from "./types";

const ROW_CHARACTERS = 160;
const PARTS_PER_ROW = 6;

export function eventRow({ exchange, answer, findings }: Subject, event: number): EventRow {
  const deltas = answer.deltasAt(event).sort((a, b) => byImportance(a.lane, b.lane));
  return {
    event,
    gap: exchange.frames.gap(event),
    parts: deltas.slice(0, PARTS_PER_ROW).map(({ lane, delta }) => {
      const start = lane.startOf(delta);
      const text = lane.text.slice(start, Math.min(lane.startOf(delta + 1), start + ROW_CHARACTERS + 1));
      return { channel: lane.channel, label: labelOf(lane, answer), text: clipped(text, ROW_CHARACTERS) };
    }),
    // Findings on one event are in order of severity.
    severity: findings.find((finding) => finding.event === event)?.severity,
  };
}

/** The events whose channel, text or finding matches a phrase. Text is searched joined, so a word cut into deltas is found. */
export function matchingEvents({ exchange, answer, findings }: Subject, phrase: string): Column {
  const matched = new Uint8Array(exchange.frames.count + 1);
  const wanted = phrase.trim().toLowerCase();
  const pattern = new RegExp(literalPattern(phrase), "gi");
  const markDeltas = (lane: Lane, first: number, last: number): void => {
    for (let delta = first; delta <= last; delta++) matched[lane.eventOf(delta)] = 1;
  };
  for (const lane of answer.lanes) {
    const label = labelOf(lane, answer);
    const names = [
      lane.channel,
      label,
      label.replace(/^\d+: /, ""),
      label.replace(/^\d+: | \d+$/g, ""),
      `${lane.choice}:`,
    ];
    if (names.includes(wanted)) markDeltas(lane, 0, lane.deltaCount - 1);
    else {
      for (const { index } of lane.text.toString().matchAll(pattern)) {
        markDeltas(lane, lane.deltaHolding(index), lane.deltaHolding(index + phrase.length - 1));
      }
    }
  }
  for (const { rule, severity, event } of findings) {
    const namesRule = wanted.length > 2 && rule.id.includes(wanted);
    if (namesRule || [severity, "finding", "findings"].includes(wanted)) matched[event] = 1;
  }
  const events = new Column(Uint32Array);
  for (let event = 1; event < matched.length; event++) if (matched[event]) events.push(event);
  return events;
}

/** One cell an event, or `cells` samples of a longer stream. */
export function timeline({ exchange, answer }: Subject, cells: number): TimelineCell[] {
  const { count } = exchange.frames;
  return Array.from({ length: Math.min(count, cells) }, (_, cell) => {
    const event = count <= cells ? cell + 1 : Math.floor((cell * count) / cells) + 1;
    return { event, channel: mainLane(answer, event)?.channel };
  });
}
