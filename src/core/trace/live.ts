import { SharingParser } from "../json/sharing-parser";
import { Redactor } from "../redact/redactor";
import { ExchangeCapture, type RecordLog } from "./capture";
import { codingOf } from "./decompress";
import { type RecordSpan, rereadSpan } from "./importers/llmtrace";
import { type Place, RecordFeed, type RequestLine, recordLine, StoredReads, type TraceRecord } from "./records";
import type { ByteRanges, TraceSink } from "./types";

/** The file that a live trace is written to. */
export interface TraceFileWriter extends ByteRanges {
  /** Returns where the line lies, if it reached the file. */
  append(line: string): { start: number; end: number } | undefined;
  /** Replaces the line between two offsets with a shorter one. */
  overwrite(start: number, end: number, line: string): void;
}

export interface LiveRequest extends Omit<RequestLine, "type"> {
  /** Headers and query parameters to redact, whatever they are called. */
  secretNames?: readonly string[];
}

export interface LiveOptions {
  writer?: TraceFileWriter;
  /** Runs each step of analysis, in order. By default it runs at once. */
  schedule?(step: () => void): void;
  /** Called after each record has been analysed, with the exchange's id. */
  onRecord?(type: TraceRecord["type"], id: number): void;
}

/** Takes exchanges, as they happen, to a file and to the pipeline. It is the only way into a stored trace. */
export class LiveTrace {
  private exchangeCount = 0;
  private readonly requestParser = new SharingParser();
  /** The first line holds the format version. */
  private line = 1;

  constructor(
    private readonly sink: TraceSink,
    private readonly options: LiveOptions = {},
  ) {}

  /** Records a request. `onOpen` is told the exchange's id. */
  open({ secretNames, preflight, ...sent }: LiveRequest, onOpen?: (id: number) => void): ExchangeCapture {
    const { writer, onRecord, schedule = (step) => step() } = this.options;
    const number = ++this.exchangeCount;
    const redactor = new Redactor(sent, secretNames, this.requestParser);
    const reads = new StoredReads(writer);
    let feed: RecordFeed | undefined;
    let isCompressed = false;
    let span: RecordSpan | undefined;
    const analyze = (record: TraceRecord, { line, range }: Place): void => {
      if (record.type === "request") span = range && { exchange: number, ...range, line };
      else span = span && range && { ...span, end: range.end };
      if (record.type === "response") isCompressed = codingOf(record.headers) !== undefined;
      // The stored reads of a compressed body may still be replaced, so these stay in memory.
      if (record.type === "read") reads.add(range && !isCompressed ? range : record);
      if (record.type !== "request") feed?.push(record, line);
      else {
        feed = new RecordFeed(this.sink, record, reads, line, {
          redactor,
          reread: () => writer && span && rereadSpan(writer, span),
        });
        onOpen?.(feed.exchange.id);
      }
      if (feed) onRecord?.(record.type, feed.exchange.id);
    };
    const log: RecordLog = {
      write: (record) => ({ line: ++this.line, range: writer?.append(recordLine(number, record)) }),
      overwrite: ({ range }, record) => range && writer?.overwrite(range.start, range.end, recordLine(number, record)),
      analyze: (record, place) => schedule(() => analyze(record, place)),
    };
    const request: RequestLine = {
      type: "request",
      ...sent,
      ...redactor.request,
      preflight: preflight && { status: preflight.status, headers: redactor.redactHeaders(preflight.headers) },
    };
    log.analyze(request, log.write(request));
    return new ExchangeCapture(redactor, log);
  }
}
