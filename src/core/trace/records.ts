import { isUtf8 } from "node:buffer";
import { asObject, type JsonObject, parseJson } from "../json/values";
import { Column } from "../util/column";
import { messageOf, UserError } from "../util/errors";
import { BodyReader } from "./body";
import { maskHeaders, maskRequest } from "./credentials";
import { type Decoder, decoderFor } from "./decoder";
import type { ByteRanges, Ending, ExchangeSink, NetworkRead, RequestRecord, ResponseHead, TraceSink } from "./types";
import { type ReadFetcher, WireBody } from "./wire";

export const FORMAT_VERSION = 1;
export const FORMAT_LINE = `${JSON.stringify({ llmtrace: FORMAT_VERSION })}\n`;

export type RequestLine = { type: "request"; startedAt?: string; contextLength?: number } & RequestRecord;

/** What happens to one HTTP exchange, in order. Each record is one line of a `.llmtrace`. */
export type TraceRecord =
  RequestLine | ({ type: "response" } & ResponseHead) | ({ type: "read" } & NetworkRead) | ({ type: "end" } & Ending);

/** The one way into a stored trace, so no credential can take another. */
export function recordLine(exchange: number, record: TraceRecord): string {
  return `${JSON.stringify({ exchange, type: record.type, ...storedFields(record) })}\n`;
}

function storedFields(record: TraceRecord): object {
  switch (record.type) {
    case "request":
      return maskRequest(record);
    case "response":
      return { ...record, headers: maskHeaders(record.headers) };
    case "read": {
      const { time, bytes } = record;
      return isUtf8(bytes) ? { time, text: bytes.toString() } : { time, base64: bytes.toString("base64") };
    }
    case "end":
      return record;
  }
}

/** The read that a line's fields hold, if they hold one. */
export function storedRead({ type, time, text, base64 }: JsonObject): (TraceRecord & NetworkRead) | undefined {
  if (type !== "read" || typeof time !== "number") return undefined;
  if (typeof text === "string") return { type, time, bytes: Buffer.from(text) };
  return typeof base64 === "string" ? { type, time, bytes: Buffer.from(base64, "base64") } : undefined;
}

/** Remembers which lines of a file hold an exchange's reads, so that the body need not stay in memory. */
export class StoredReads {
  private readonly starts = new Column(Float64Array);
  private readonly lengths = new Column(Uint32Array);

  constructor(private readonly file: ByteRanges) {}

  get count(): number {
    return this.starts.length;
  }

  add(start: number, end: number): void {
    this.starts.push(start);
    this.lengths.push(end - start);
  }

  async fetch(index: number): Promise<NetworkRead> {
    const line = await this.file.read(this.starts.get(index), this.lengths.get(index));
    const read = storedRead(asObject(parseJson(line.toString())));
    if (!read) throw new UserError("The file has changed since it was opened.");
    return read;
  }
}

/** Feeds one exchange's records to the pipeline, as they happen or from a file. */
export class RecordFeed {
  readonly exchange: ExchangeSink;
  private readonly reader: BodyReader;
  private readonly body: WireBody;
  private decode: Decoder | undefined;
  /** Why the body could not be followed to its end. The records go on, and so does any other exchange. */
  private failure: string | undefined;

  constructor(
    private readonly sink: TraceSink,
    request: RequestLine,
    fetchRead: ReadFetcher,
    private readonly line: number,
  ) {
    const { type: _, startedAt, contextLength, ...sent } = request;
    const body = new WireBody(fetchRead);
    const reads = body.reads.bind(body);
    this.body = body;
    this.exchange = sink.open({
      body,
      reads,
      delimited: true,
      lost: [],
      line,
      request: sent,
      startedAt,
      contextLength,
    });
    this.reader = new BodyReader((frame) => this.exchange.frame(frame));
  }

  push(record: Exclude<TraceRecord, RequestLine>, line?: number): void {
    if (record.type === "response") {
      this.body.headers = record.headers;
      this.decode = decoderFor(record.headers);
      this.exchange.respond(record);
      return;
    }
    if (record.type === "read") this.body.add(record.bytes.length);
    if (this.failure === undefined) this.follow(record, line);
    if (record.type !== "end") return;
    const { failure: message } = this;
    this.exchange.end(message === undefined ? record : { time: record.time, outcome: "unrecorded", message });
  }

  private follow(record: Extract<TraceRecord, { type: "read" | "end" }>, line: number | undefined): void {
    try {
      if (record.type === "end") this.reader.end();
      else this.reader.push(this.decode?.(record.bytes) ?? record.bytes, record.time, line);
    } catch (error) {
      this.failure = messageOf(error);
      this.sink.skip(line ?? this.line, `The answer is shown only in part. ${this.failure}`);
    }
  }
}
