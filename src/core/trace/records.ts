import type { RequestRecord, ResponseHead } from "../http";
import { asObject, type JsonObject, parseJson } from "../json/values";
import { decodeBase64, decodeStrictUtf8, decodeUtf8, encodeBase64, encodeLatin1, encodeUtf8 } from "../util/bytes";
import { Column } from "../util/column";
import { describeError, UserError } from "../util/errors";
import { BodyReader } from "./body";
import { codingOf, Decompressor } from "./decompress";
import type { ByteRanges, Ending, EscapedRead, ExchangeSink, ExchangeStart, NetworkRead, TraceSink } from "./types";
import { WireBody } from "./wire";

export const FORMAT_VERSION = 1;
export const FORMAT_LINE = `${JSON.stringify({ llmtrace: FORMAT_VERSION })}\n`;

export type RequestLine = { type: "request" } & RequestRecord &
  Pick<ExchangeStart, "startedAt" | "contextLength" | "preflight" | "bodyError">;

/** What happens to one HTTP exchange, in order. Each record is one line of a `.llmtrace`. */
export type TraceRecord =
  RequestLine | ({ type: "response" } & ResponseHead) | ({ type: "read" } & NetworkRead) | ({ type: "end" } & Ending);

/** A record after the request. A read from a file may keep its bytes as Latin-1 text, which saves encoding them. */
export type FeedRecord =
  Exclude<TraceRecord, RequestLine> | ({ type: "read"; bytes: string } & Omit<NetworkRead, "bytes">);

/** Where a record lies. It has no range if it reached no file. */
export interface Place {
  line: number;
  range?: { start: number; end: number };
}

export function recordLine(exchange: number, record: TraceRecord): string {
  if (record.type !== "read") return `${JSON.stringify(Object.assign({ exchange, type: record.type }, record))}\n`;
  const { type, time, bytes } = record;
  const text = decodeStrictUtf8(bytes);
  return `${JSON.stringify({ exchange, type, time, text, base64: text === undefined ? encodeBase64(bytes) : undefined })}\n`;
}

/** The read that a line's fields hold, if they hold one. */
export function readStoredRead({ type, time, text, base64 }: JsonObject): (TraceRecord & NetworkRead) | undefined {
  if (type !== "read" || typeof time !== "number") return undefined;
  const bytes = typeof text === "string" ? encodeUtf8(text) : typeof base64 === "string" && decodeBase64(base64);
  return bytes ? { type, time, bytes } : undefined;
}

/** An exchange's reads. Of those that lie in a file only the position is kept, so the body need not stay in memory. */
export class StoredReads {
  private readonly starts = new Column(Float64Array);
  private readonly lengths = new Column(Uint32Array);
  /** Those after the last that reached the file. */
  private readonly inMemory: NetworkRead[] = [];

  constructor(private readonly file: ByteRanges | undefined) {}

  add(read: { start: number; end: number } | NetworkRead): void {
    if ("bytes" in read) this.inMemory.push(read);
    else {
      this.starts.push(read.start);
      this.lengths.push(read.end - read.start);
    }
  }

  async fetch(index: number): Promise<NetworkRead> {
    if (!this.file || index >= this.starts.length) return this.inMemory[index - this.starts.length] as NetworkRead;
    const line = await this.file.read(this.starts.get(index), this.lengths.get(index));
    const read = readStoredRead(asObject(parseJson(decodeUtf8(line))));
    if (!read) throw new UserError("The file has changed since it was opened.");
    return read;
  }
}

/** Feeds one exchange's records to the pipeline, as they happen or from a file. */
export class RecordFeed {
  readonly exchange: ExchangeSink;
  private readonly reader = new BodyReader((frame) => this.exchange.frame(frame));
  private readonly body: WireBody;
  private decompressor: Decompressor | undefined;
  private time = 0;
  /** Why the body could not be read to its end. The records go on, and so does any other exchange. */
  private failure: string | undefined;

  constructor(
    private readonly sink: TraceSink,
    { method, url, headers, body, startedAt, contextLength, preflight, bodyError }: RequestLine,
    reads: StoredReads,
    private readonly line: number,
    { redactor, reread, parsedBody }: Pick<ExchangeStart, "redactor" | "reread" | "parsedBody">,
  ) {
    this.body = new WireBody((index) => reads.fetch(index));
    this.exchange = sink.open({
      body: this.body,
      reads: this.body.reads.bind(this.body),
      delimited: true,
      lost: [],
      line,
      request: { method, url, headers, body },
      parsedBody,
      startedAt,
      contextLength,
      preflight,
      bodyError,
      redactor,
      reread,
    });
  }

  push(record: FeedRecord, line?: number): void {
    if (record.type === "response") {
      const coding = codingOf(record.headers);
      this.body.coding = coding;
      this.decompressor = coding === undefined ? undefined : new Decompressor(coding);
      this.exchange.respond(record);
      return;
    }
    if (record.type === "read") this.body.add(record.bytes.length, record.isDecompressed);
    if (this.failure === undefined) this.follow(record, line);
    if (record.type !== "end") return;
    const { failure: message } = this;
    this.exchange.end(message === undefined ? record : { time: record.time, outcome: "unrecorded", message });
  }

  /** A shortcut for `push`, for a read that is one event of a run. Returns whether it took the read. */
  pushEscaped(read: EscapedRead): boolean {
    const offset = this.decompressor || this.failure !== undefined ? undefined : this.reader.nextEventOffset;
    const length = offset === undefined ? 0 : this.exchange.readEscaped(read, offset);
    if (length === 0) return false;
    this.body.add(length);
    this.reader.skipEvent(length);
    return true;
  }

  private follow(record: Extract<FeedRecord, { type: "read" | "end" }>, line: number | undefined): void {
    try {
      if (record.type === "read") {
        this.time = record.time;
        if (record.isDecompressed) this.decompressor = undefined;
        if (!this.decompressor) this.reader.push(record.bytes, this.time, line);
        else
          for (const piece of this.decompressor.push(
            typeof record.bytes === "string" ? encodeLatin1(record.bytes) : record.bytes,
          ))
            this.reader.push(piece, this.time, line);
        return;
      }
      if (record.outcome === "complete")
        for (const piece of this.decompressor?.end() ?? []) this.reader.push(piece, this.time, line);
      this.reader.end();
    } catch (error) {
      this.failure = describeError(error);
      this.sink.fail(line ?? this.line, `The response is shown only in part. ${this.failure}`);
    }
  }
}
