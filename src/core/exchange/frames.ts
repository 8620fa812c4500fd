import type { ByteRanges, Frame } from "../trace/types";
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

  constructor(private readonly body: ByteRanges) {}

  get hasTimes(): boolean {
    return this.count > 0 && this.times.length === this.count;
  }

  add({ offset, length, line, time }: Frame): number {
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

  /** The frame as received, or its first `limit` bytes. */
  bytes(event: number, limit = Number.POSITIVE_INFINITY): Promise<Buffer> {
    const { offset, length } = this.position(event);
    return this.body.read(offset, Math.min(length, limit));
  }
}
