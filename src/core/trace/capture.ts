import type { Frame, ResponseHead } from "../http";
import { RepeatParser } from "../json/repeat-parser";
import { FrameRedactor, HARMLESS_PREFIX, redactFrameText } from "../redact/frames";
import type { Redactor } from "../redact/redactor";
import { concatBytes, decodeLatin1, decodeUtf8, encodeLatin1, encodeUtf8, NO_BYTES } from "../util/bytes";
import { UserError } from "../util/errors";
import { BodyReader } from "./body";
import { codingOf, Decompressor } from "./decompress";
import type { Place, TraceRecord } from "./records";
import type { Ending, NetworkRead } from "./types";

/** Where one exchange's records go. */
export interface RecordLog {
  /** Appends a record to the file, if there is one. */
  write(record: TraceRecord): Place;
  /** Replaces a stored record with a shorter one. */
  overwrite(place: Place, record: TraceRecord): void;
  /** Passes on a record that will not change any more. */
  analyze(record: TraceRecord, place: Place): void;
}

interface CapturedRead extends NetworkRead {
  /** What it adds to the decompressed body. */
  plain: Uint8Array;
  /** Where that ends in the decompressed body, counted before any redaction. */
  end: number;
  place?: Place;
}

/**
 * Turns the network events of one exchange into redacted records.
 *
 * A read is written as soon as it arrives, so a killed process loses nothing. It is final only once its frames are
 * known to hold no credential. If later reads show that it held the harmless start of a key, it is emptied in the file
 * and written again without that.
 */
export class ExchangeCapture {
  private readonly frames: FrameRedactor;
  private readonly parser = new RepeatParser();
  private readonly body = new BodyReader((frame) => this.frames.push(frame, this.parser.parse(frame.data)));
  private head: { record: ResponseHead; place: Place } | undefined;
  private decompressor: Decompressor | undefined;
  /** While the body is stored compressed: its final reads, in case it has to be stored decompressed after all. */
  private compressed: (NetworkRead & { place: Place })[] | undefined;
  private pending: CapturedRead[] = [];
  /** How many of the pending reads are in the file. */
  private written = 0;
  /** A pending read may hold a key, so it and all after it wait until they are final. */
  private isWithholding = false;
  private size = 0;
  private finalSize = 0;
  /** The body is damaged or past a limit, so it is stored as it comes. */
  private isUnreadable = false;
  private hasEnded = false;

  constructor(
    private readonly redactor: Redactor,
    private readonly log: RecordLog,
  ) {
    this.frames = new FrameRedactor(redactor, (frame, _, original) => {
      if (original) this.replaceFrame(frame, original);
      this.finalSize = frame.offset + frame.length;
    });
  }

  respond(head: ResponseHead): void {
    const record = { ...head, headers: this.redactor.redactHeaders(head.headers) };
    const coding = codingOf(head.headers);
    this.decompressor = coding === undefined ? undefined : new Decompressor(coding);
    this.compressed = this.decompressor && [];
    this.frames.isHttpError = head.status >= 300;
    this.head = { record, place: this.store({ type: "response", ...record }) };
  }

  read({ time, bytes }: NetworkRead): void {
    if (this.hasEnded) return;
    const read = { time, bytes, plain: bytes, end: this.size };
    this.pending.push(read);
    this.follow(read, this.decompressor?.push(bytes) ?? [bytes]);
    this.flush(this.isUnreadable || (this.body.isIdle && this.frames.isEmpty));
    this.writeAhead();
  }

  /** Only the first call counts. */
  end(ending: Ending): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    // zstd holds a very short body back until its end.
    const last = this.decompressor && ending.outcome === "complete" ? this.pending.at(-1) : undefined;
    if (last) this.follow(last, this.decompressor?.end() ?? [], last.plain);
    this.endFrames();
    this.flush(true);
    this.store({ type: "end", ...ending, message: ending.message && this.redactor.redactText(ending.message) });
  }

  private store(record: TraceRecord): Place {
    const place = this.log.write(record);
    this.log.analyze(record, place);
    return place;
  }

  /** Decompresses a read and passes it to the framer. Analysis reports any damage, when it meets the same bytes. */
  private follow(read: CapturedRead, output: Iterable<Uint8Array>, earlier = NO_BYTES): void {
    if (this.isUnreadable) return;
    const pieces: Uint8Array[] = [];
    const isDecompressed = tryReading(() => {
      for (const piece of output) pieces.push(piece);
    });
    const plain = concatBytes(pieces);
    this.size += plain.length;
    Object.assign(read, { plain: earlier.length > 0 ? concatBytes([earlier, plain]) : plain, end: this.size });
    if (tryReading(() => this.body.push(plain)) && isDecompressed) return;
    this.endFrames();
    this.isUnreadable = true;
  }

  private endFrames(): void {
    if (this.isUnreadable) return;
    tryReading(() => this.body.end());
    this.frames.end();
  }

  /** Puts a redacted frame in place of the original, in the read that completed it. */
  private replaceFrame(frame: Frame, original: Pick<Frame, "data" | "stray">): void {
    const end = frame.offset + frame.length;
    const first = this.pending.findIndex((read) => read.end > frame.offset);
    const last = this.pending.findIndex((read) => read.end >= end);
    this.prepareChange(first);
    const parts: Uint8Array[] = [];
    for (const read of this.pending.slice(first, last + 1)) {
      // Counted from the end, because an earlier frame in the same read may have changed its length.
      const [from, to] = [frame.offset, end].map((at) => Math.max(0, read.plain.length - Math.max(0, read.end - at)));
      parts.push(read.plain.subarray(from, to));
      const text = read === this.pending[last] ? redactFrameText(decodeUtf8(concatBytes(parts)), frame, original) : "";
      read.plain = concatBytes([read.plain.subarray(0, from), encodeUtf8(text), read.plain.subarray(to)]);
    }
  }

  /** Takes the pending reads from `first` on out of the file. A compressed stream cannot be edited, so it is stored decompressed. */
  private prepareChange(first: number): void {
    const from = this.compressed ? 0 : first;
    for (const read of this.pending.slice(from, this.written)) {
      if (read.place) this.empty(read.place, read.time);
      read.place = undefined;
    }
    this.written = Math.min(this.written, from);
    if (!this.compressed || !this.head) return;
    const { record, place } = this.head;
    const headers = record.headers.filter(([name]) => !/^content-(encoding|length)$/i.test(name));
    const decompressor = new Decompressor(codingOf(record.headers) as string);
    for (const { time, place } of this.compressed) this.empty(place, time);
    this.log.overwrite(place, { type: "response", ...record, headers });
    for (const { time, bytes } of this.compressed)
      tryReading(() => this.log.write({ type: "read", time, bytes: concatBytes([...decompressor.push(bytes)]) }));
    this.compressed = undefined;
  }

  private empty(place: Place, time: number): void {
    this.log.overwrite(place, { type: "read", time, bytes: NO_BYTES });
  }

  /** Stores the reads that are final, and passes them on. */
  private flush(isAllFinal: boolean): void {
    const next = isAllFinal ? -1 : this.pending.findIndex(({ end }) => end > this.finalSize);
    const count = next < 0 ? this.pending.length : next;
    if (count === 0) return;
    if (this.redactor.keys.length > 0) this.redactOutsideFrames(count);
    for (const read of this.pending.splice(0, count)) {
      const record = this.recordOf(read);
      const place = read.place ?? this.log.write(record);
      this.compressed?.push({ ...record, place });
      this.log.analyze(record, place);
    }
    this.written = Math.max(0, this.written - count);
    this.isWithholding = false;
  }

  /** A key may also stand in a comment, or in a body that cannot be framed. */
  private redactOutsideFrames(count: number): void {
    const reads = this.pending.slice(0, count);
    const text = decodeLatin1(concatBytes(reads.map(({ plain }) => plain)));
    const redacted = this.redactor.redactKeys(text);
    if (redacted === text) return;
    this.prepareChange(0);
    for (const read of reads) read.plain = read === reads.at(-1) ? encodeLatin1(redacted) : NO_BYTES;
  }

  /** Writes the reads that are not final yet, as far as they cannot hold a credential. */
  private writeAhead(): void {
    const { pending, frames, redactor } = this;
    if (frames.isHttpError || frames.holdsKey) return;
    for (; this.written < pending.length && !this.isWithholding; this.written++) {
      const read = pending[this.written] as CapturedRead;
      const before = pending[this.written - 1]?.plain.subarray(-HARMLESS_PREFIX) ?? NO_BYTES;
      const text = redactor.keys.length > 0 ? decodeLatin1(concatBytes([before, read.plain])) : "";
      this.isWithholding = redactor.keys.some((key) => text.includes(key.slice(0, HARMLESS_PREFIX + 1)));
      if (this.isWithholding) return;
      read.place = this.log.write(this.recordOf(read));
    }
  }

  private recordOf({ time, bytes, plain }: CapturedRead): TraceRecord & NetworkRead {
    // A body that does not decompress may be plain text under a wrong header.
    if (this.compressed)
      return { type: "read", time, bytes: this.isUnreadable ? this.redactor.redactBytes(bytes) : bytes };
    return { type: "read", time, bytes: plain, isDecompressed: this.decompressor && true };
  }
}

/** Whether the step got to its end without meeting damage or a limit. */
function tryReading(step: () => void): boolean {
  try {
    step();
    return true;
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}
