import { UNREAD_MEMBER } from "../apis/members";
import type { Frame } from "../http";
import type { Template } from "../json/repeat-parser";
import { embedTemplate, readString } from "../json/repeat-parser";
import type { LineWindow } from "../trace/lines";
import { decodeStrictUtf8, encodeLatin1 } from "../util/bytes";
import { memoize } from "../util/memo";
import type { ExchangeBuilder } from "./exchange";
import type { DeltaTrack } from "./track";

/** How many frames in a row must show the same effect, with different texts, before the rest are taken to have it. */
const CONFIRMATIONS = 3;
const MAX_CHANGES = 16;
const PAUSE_EVENTS = 256;

/**
 * Reads a run of events that differ only in the text that they add to one track, straight from the file's bytes.
 * Nearly all of a long stream is such runs, and they need neither framing nor decoding.
 * It learns a run by watching what the usual path does, so it knows nothing of any API.
 */
export class RunReader {
  private template: Template | undefined;
  private track: DeltaTrack | undefined;
  private name = "";
  private lastText = "";
  private seen = 0;
  /** How many events in a row have differed from the one before. */
  private changes = 0;
  /** Which of the template's holes is the text. */
  private hole: number | undefined;
  private pattern: RegExp | undefined;

  /** Call it after each frame that took the usual path. `template` is the one that its data matched. */
  observe({ name, stray, framing }: Frame, template: Template | undefined, { output }: ExchangeBuilder): void {
    // Interleaved calls and choices change at every event, so they are looked at only now and then.
    if (this.changes >= MAX_CHANGES) {
      if (++this.changes === MAX_CHANGES + PAUSE_EVENTS) this.changes = 0;
      return;
    }
    const track = template && stray === "" && framing === "sse" ? output.onlyTrack : undefined;
    if (!track || template !== this.template || track !== this.track || name !== this.name) {
      this.template = template;
      this.track = track;
      this.name = name;
      this.seen = 0;
      this.pattern = this.hole = undefined;
      this.changes++;
      return;
    }
    this.changes = 0;
    this.hole ??= findTextHole(template);
    const hole = template?.holes[this.hole];
    if (!template || !track || !hole || this.seen >= CONFIRMATIONS) return;
    const text = track.textOf(track.deltaCount - 1);
    if (hole.parent[hole.key] !== text) this.hole = -1;
    else if (text !== this.lastText) this.seen++;
    this.lastText = text;
    if (this.seen === CONFIRMATIONS) this.pattern = compileRun(template, this.hole, name);
  }

  /** Reads the run that starts at the window's position, if one does, and moves the position past it. */
  read(window: LineWindow, exchange: ExchangeBuilder): void {
    const { pattern, track } = this;
    if (!pattern || !track || !isFlawless(exchange, track)) return;
    const { frames, output } = exchange;
    const { text: view, offset } = window;
    const lines = this.name === "" ? 2 : 3;
    let { at, line } = window;
    pattern.lastIndex = at;
    for (let match = pattern.exec(view); match; match = pattern.exec(view)) {
      const source = decodeBytes(match[1] as string);
      if (source === undefined || source === '""') break;
      const text = readString(source);
      const end = pattern.lastIndex;
      output.event = frames.addRepeat(offset + at, end - at - "\n\n".length, line);
      output.append(track, text);
      at = end;
      line += lines;
    }
    window.at = at;
    window.line = line;
  }
}

function findTextHole(template: Template | undefined): number {
  const read = template?.holes.filter((hole) => !hole || !UNREAD_MEMBER.test(hole.key)) ?? [];
  return template && read.length === 1 ? template.holes.indexOf(read[0]) : -1;
}

const compileRun = memoize(
  (_: Template, hole: number, name: string) => [hole, name],
  (template, hole, name) => embedTemplate(template, hole, `${name && `event: ${name}\n`}data: `, "\n\n"),
);

/** Decodes UTF-8 that was read as Latin-1. Undefined if it is invalid. */
function decodeBytes(bytes: string): string | undefined {
  for (let at = 0; at < bytes.length; at++)
    if (bytes.charCodeAt(at) > 0x7f) return decodeStrictUtf8(encodeLatin1(bytes));
  return bytes;
}

/** Flaws are counted for each event, and so are tokens. */
function isFlawless({ flaws, output }: ExchangeBuilder, { choice: index = -1, source, channel }: DeltaTrack): boolean {
  const choice = output.findChoice(index);
  const call = channel === "arguments" ? choice?.calls[Number(source)] : undefined;
  const isOutput = call !== undefined || choice?.texts.some((each) => each.channel === channel);
  return (
    isOutput === true && choice?.tokenLog.count === 0 && flaws.size + choice.flaws.size + (call?.flaws.size ?? 0) === 0
  );
}
