import { isUtf8 } from "node:buffer";
import { BodyReader } from "./body";
import { maskHeaders, maskRequest } from "./credentials";
import type { ByteRanges, Ending, ExchangeSink, RequestRecord, ResponseHead, TraceSink } from "./types";

export const FORMAT_VERSION = 1;
export const FORMAT_LINE = `${JSON.stringify({ llmtrace: FORMAT_VERSION })}\n`;

export type RequestLine = { type: "request"; startedAt?: string; contextLength?: number } & RequestRecord;

/** What happens to one HTTP exchange, in order. Each record is one line of a `.llmtrace`. */
export type TraceRecord =
  | RequestLine
  | ({ type: "response" } & ResponseHead)
  | { type: "read"; time: number; bytes: Buffer }
  | ({ type: "end" } & Ending);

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

/** Feeds one exchange's records to the pipeline, as they happen or from a file. */
export class RecordFeed {
  readonly exchange: ExchangeSink;
  private readonly reader: BodyReader;

  constructor(sink: TraceSink, request: RequestLine, body: ByteRanges, line: number) {
    const { type: _, startedAt, contextLength, ...sent } = request;
    this.exchange = sink.open({ body, delimited: true, lost: [], line, request: sent, startedAt, contextLength });
    this.reader = new BodyReader((frame) => this.exchange.frame(frame));
  }

  push(record: Exclude<TraceRecord, RequestLine>, line?: number): void {
    if (record.type === "response") this.exchange.respond(record);
    else if (record.type === "read") this.reader.push(record.bytes, record.time, line);
    else {
      this.reader.end();
      this.exchange.end(record);
    }
  }
}
