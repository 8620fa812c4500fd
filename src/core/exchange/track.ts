import type { TextChannel } from "../apis/deltas";
import { Column } from "../util/column";
import { MEMOS, type MemoHolder, type MemoList } from "../util/memo";
import { TextBuffer } from "../util/text-buffer";

export type OutputChannel = TextChannel | "arguments";
/** Tracks that only give events their rows. `call` holds a call's name; `markup` is text that our parsers held back. */
export type MarkChannel =
  "role" | "call" | "finish" | "usage" | "done" | "note" | "error" | "malformed" | "ignored" | "markup";
export type Channel = OutputChannel | MarkChannel;

/** One growing text, and the event at which each delta of it came. An event adds at most one delta to a track. */
export class DeltaTrack implements MemoHolder {
  [MEMOS]: MemoList | undefined = undefined;
  readonly text = new TextBuffer();
  private readonly events = new Column(Uint32Array);
  private readonly ends = new Column(Uint32Array);

  constructor(
    readonly id: number,
    readonly channel: Channel,
    readonly choice?: number,
    /** The call's position in its choice, or the wire's name for the text. */
    readonly source?: number | string,
  ) {}

  get deltaCount(): number {
    return this.events.length;
  }

  /** Returns whether this is the event's first text in the track. */
  append(event: number, text: string): boolean {
    this.text.append(text);
    const last = this.events.length - 1;
    if (last >= 0 && this.events.get(last) === event) {
      this.ends.set(last, this.text.length);
      return false;
    }
    this.events.push(event);
    this.ends.push(this.text.length);
    return true;
  }

  eventOf(delta: number): number {
    return this.events.get(delta);
  }

  /** Where a delta starts in the text. `deltaCount` gives the text's end. */
  startOf(delta: number): number {
    return delta > 0 ? this.ends.get(delta - 1) : 0;
  }

  textOf(delta: number): string {
    return this.text.slice(this.startOf(delta), this.ends.get(delta));
  }

  /** How many deltas had come by the end of an event. */
  countAt(event: number): number {
    return this.events.countUpTo(event);
  }

  /** The delta that holds a character; the last one for the end of the text. */
  deltaHolding(offset: number): number {
    return Math.min(this.ends.countUpTo(offset), this.deltaCount - 1);
  }

  eventHolding(offset: number): number {
    return this.eventOf(this.deltaHolding(offset));
  }
}
