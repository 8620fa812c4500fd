import type { DeltaTrack } from "../exchange/track";
import { Column } from "../util/column";
import { literalPattern, truncate } from "../util/words";
import type { ViewContext } from "./context";
import { byImportance, labelOf, mainTrack } from "./context";
import type { EventRow, TimelineCell } from "./types";

const ROW_CHARACTERS = 160;
const PARTS_PER_ROW = 6;

export function eventRow({ exchange, output, findings }: ViewContext, event: number): EventRow {
  const deltas = output.deltasAt(event).sort((a, b) => byImportance(a.track, b.track));
  return {
    event,
    gap: exchange.frames.gap(event),
    parts: deltas.slice(0, PARTS_PER_ROW).map(({ track, delta }) => {
      const start = track.startOf(delta);
      const text = track.text.slice(start, Math.min(track.startOf(delta + 1), start + ROW_CHARACTERS + 1));
      return { channel: track.channel, label: labelOf(track, output), text: truncate(text, ROW_CHARACTERS) };
    }),
    // Findings on one event are in order of severity.
    severity: findings.find((finding) => finding.event === event)?.severity,
  };
}

/** The events whose channel, text or finding matches a phrase. Text is searched joined, so a word cut into deltas is found. */
export function matchingEvents({ exchange, output, findings }: ViewContext, phrase: string): Column {
  const matched = new Uint8Array(exchange.frames.count + 1);
  const wanted = phrase.trim().toLowerCase();
  const pattern = new RegExp(literalPattern(phrase), "gi");
  const markDeltas = (track: DeltaTrack, first: number, last: number): void => {
    for (let delta = first; delta <= last; delta++) matched[track.eventOf(delta)] = 1;
  };
  for (const track of output.tracks) {
    const label = labelOf(track, output);
    const names = [
      track.channel,
      label,
      label.replace(/^\d+: /, ""),
      label.replace(/^\d+: | \d+$/g, ""),
      `${track.choice}:`,
    ];
    if (names.includes(wanted)) markDeltas(track, 0, track.deltaCount - 1);
    else {
      for (const { index } of track.text.toString().matchAll(pattern)) {
        markDeltas(track, track.deltaHolding(index), track.deltaHolding(index + phrase.length - 1));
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
export function timeline({ exchange, output }: ViewContext, cells: number): TimelineCell[] {
  const { count } = exchange.frames;
  return Array.from({ length: Math.min(count, cells) }, (_, cell) => {
    const event = count <= cells ? cell + 1 : Math.floor((cell * count) / cells) + 1;
    return { event, channel: mainTrack(output, event)?.channel };
  });
}
