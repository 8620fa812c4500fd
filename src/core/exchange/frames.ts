import type { Frame } from "../http/types";
import { redactFrameText } from "../redact/frames";
import type { Redactor } from "../redact/redactor";
import type { ByteRanges } from "../trace/types";
import { decodeLatin1, decodeUtf8, encodeLatin1, encodeUtf8 } from "../util/bytes";
import { Column } from "../util/column";

/** Where each frame lies and when it came. Events are numbered from 1; event 0 stands for the request. */
export class FrameIndex {
  count = 0;
  /** The longest wait between two events, and the event that ended it. */
  longestGap = { event: 0, ms: 0 };
  private readonly offsets = new Column(Float64Array);
  private readonly lengths = new Column(Uint32Array);
  private readonly lines = new Column(Uint32Array);
  private readonly times = new Column(Float64Array);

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
    const { offset, length, line, time } = frame;
    if (original) {
      this.redacted ??= new Map();
      this.redacted.set(this.count + 1, [frame, original]);
    }
    this.offsets.push(offset);
    this.lengths.push(length);
    this.lines.push(line);
    this.count++;
    if (Number.isNaN(time)) return this.count;
    this.times.push(time);
    const ms = this.count > 1 ? (this.gap(this.count) ?? 0) : 0;
    if (ms > this.longestGap.ms) this.longestGap = { event: this.count, ms };
    return this.count;
  }

  position(event: number): { offset: number; length: number; line: number } {
    return {
      offset: this.offsets.get(event - 1),
      length: this.lengths.get(event - 1),
      line: this.lines.get(event - 1),
    };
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

  /** A range of the body that holds no redacted frame. A key may still stand in a comment. */
  async read(offset: number, length: number): Promise<Uint8Array> {
    const bytes = await this.body.read(offset, length);
    return this.redactor.keys.length > 0 ? encodeLatin1(this.redactor.redactKeys(decodeLatin1(bytes))) : bytes;
  }
}
