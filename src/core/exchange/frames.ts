import type { Frame } from "../http";
import { createJsonFrame } from "../http";
import { isObject, type JsonObject, parseJson } from "../json/values";
import { redactFrameText } from "../redact/frames";
import type { Redactor } from "../redact/redactor";
import { SseFramer } from "../trace/sse";
import type { ByteRanges } from "../trace/types";
import { decodeUtf8, encodeUtf8 } from "../util/bytes";
import { Column } from "../util/column";

const SSE = 1;
const NAMED_ERROR = 2;
const INVALID_UTF8 = 4;
const ARRAY = 8;

/** Where each frame lies and when it came. Events are numbered from 1; event 0 stands for the request. */
export class FramePositions {
  readonly offsets = new Column(Float64Array);
  readonly lengths = new Column(Uint32Array);
  readonly lines = new Column(Uint32Array);
  readonly times = new Column(Float64Array);
  /** What a frame's bytes do not show by themselves. */
  readonly flags = new Column(Uint8Array);

  static fromLists(lists: readonly number[][]): FramePositions {
    const positions = new FramePositions();
    for (const [at, column] of positions.columns.entries()) for (const value of lists[at] ?? []) column.push(value);
    return positions;
  }

  private get columns(): Column[] {
    return [this.offsets, this.lengths, this.lines, this.times, this.flags];
  }

  toLists(): number[][] {
    return this.columns.map((column) => column.toArray());
  }

  add({ offset, length, line, time, framing, name, invalidUtf8 }: Frame): void {
    const kind = framing === "sse" ? SSE : framing === "array" ? ARRAY : 0;
    this.push(
      offset,
      length,
      line,
      kind | (name === "error" ? NAMED_ERROR : 0) | (invalidUtf8 ? INVALID_UTF8 : 0),
      time,
    );
  }

  push(offset: number, length: number, line: number, flags: number, time: number): void {
    this.offsets.push(offset);
    this.lengths.push(length);
    this.lines.push(line);
    this.flags.push(flags);
    if (!Number.isNaN(time)) this.times.push(time);
  }

  get(event: number): { offset: number; length: number; line: number } {
    return {
      offset: this.offsets.get(event - 1),
      length: this.lengths.get(event - 1),
      line: this.lines.get(event - 1),
    };
  }

  /** Makes an event's frame again from its bytes. */
  parse(event: number, bytes: Uint8Array): Frame {
    const flags = this.flags.get(event - 1);
    const { offset, length, line } = this.get(event);
    const text = decodeUtf8(bytes);
    let frame = createJsonFrame(text, offset, length, line);
    if (flags & SSE) {
      const framer = new SseFramer((parsed) => Object.assign(frame, parsed, { offset, length, line }));
      for (const each of text.split(/\r\n|\n|\r/)) framer.line(each.replace(/^\s+(?=data:|event:|$)/, ""), 0, 0, 0);
      framer.dispatch();
    } else if (flags & NAMED_ERROR) frame = { ...frame, name: "error" };
    else if (flags & ARRAY) frame.framing = "array";
    const time = event <= this.times.length ? this.times.get(event - 1) : Number.NaN;
    return { ...frame, time, invalidUtf8: (flags & INVALID_UTF8) !== 0 };
  }
}

/** The frames of an exchange. Their bytes stay in the trace, and are redacted when they are read back. */
export class FrameIndex {
  count = 0;
  /** The longest wait between two events, and the event that ended it. */
  longestGap = { event: 0, ms: 0 };
  readonly positions = new FramePositions();
  private readonly times = this.positions.times;

  /** The frames that redaction changed, by event. The trace still holds their original bytes. */
  private redacted: Map<number, [frame: Frame, original: Pick<Frame, "data" | "stray">]> | undefined;

  constructor(
    readonly body: ByteRanges,
    private readonly redactor: Redactor,
  ) {}

  get hasRedactions(): boolean {
    return this.redacted !== undefined;
  }

  get hasTimes(): boolean {
    return this.count > 0 && this.times.length === this.count;
  }

  /** `original` is given if redaction changed the frame. */
  add(frame: Frame, original?: Pick<Frame, "data" | "stray">): number {
    if (original) {
      this.redacted ??= new Map();
      this.redacted.set(this.count + 1, [frame, original]);
    }
    this.positions.add(frame);
    return this.countFrame(frame.time);
  }

  /** Adds a plain server-sent event. */
  addRepeat(offset: number, length: number, line: number, time = Number.NaN): number {
    this.positions.push(offset, length, line, SSE, time);
    return this.countFrame(time);
  }

  private countFrame(time: number): number {
    this.count++;
    if (Number.isNaN(time)) return this.count;
    const ms = this.count > 1 ? (this.gap(this.count) ?? 0) : 0;
    if (ms > this.longestGap.ms) this.longestGap = { event: this.count, ms };
    return this.count;
  }

  position(event: number): { offset: number; length: number; line: number } {
    return this.positions.get(event);
  }

  /** Milliseconds after the request was sent. */
  time(event: number): number | undefined {
    if (!this.hasTimes) return undefined;
    return event > 0 ? this.times.get(event - 1) : 0;
  }

  /** Milliseconds after the event before, or after the request for the first. */
  gap(event: number): number | undefined {
    return this.hasTimes ? this.times.get(event - 1) - (event > 1 ? this.times.get(event - 2) : 0) : undefined;
  }

  /** How many events had come by a time. */
  countAt(time: number): number {
    return this.times.countUpTo(time);
  }

  /** The frame as received, less its credentials, or its first `limit` bytes. */
  async bytes(event: number, limit = Number.POSITIVE_INFINITY): Promise<Uint8Array> {
    const { offset, length } = this.position(event);
    const change = this.redacted?.get(event);
    if (!change) return this.read(offset, Math.min(length, limit));
    const text = redactFrameText(decodeUtf8(await this.body.read(offset, length)), ...change);
    return encodeUtf8(this.redactor.redactKeys(text)).subarray(0, limit);
  }

  async frame(event: number): Promise<Frame> {
    return this.positions.parse(event, await this.bytes(event));
  }

  /** The payloads of all frames that hold a JSON object. */
  async payloads(): Promise<JsonObject[]> {
    const payloads: unknown[] = [];
    for (let event = 1; event <= this.count; event++) payloads.push(parseJson((await this.frame(event)).data));
    return payloads.filter(isObject);
  }

  /** A range of the body that holds no redacted frame. A key may still stand in a comment. */
  async read(offset: number, length: number): Promise<Uint8Array> {
    return this.redactor.redactBytes(await this.body.read(offset, length));
  }
}
