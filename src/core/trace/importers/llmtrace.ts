import { asObject, parseJson } from "../../json/values";
import { Column } from "../../util/column";
import { UserError } from "../../util/errors";
import { LineSplitter } from "../lines";
import { FORMAT_VERSION, RecordFeed, type RequestLine, type TraceRecord } from "../records";
import { PiecedBody } from "../sources";
import type { Importer, Source, TraceSink } from "../types";

type LineReader = typeof import("./llmtrace-lines").readRecordLine;

export const llmtrace: Importer = {
  form: "Deltascope trace",
  claims: (head) => /^\s*\{\s*"llmtrace"\s*:/.test(head),

  async read(source: Source, sink: TraceSink): Promise<void> {
    const { readRecordLine } = await import("./llmtrace-lines");
    const open = new Map<number, StoredExchange>();
    let sawVersion = false;
    const lines = new LineSplitter((text, start, end, line) => {
      if (text.trim() === "") return;
      // Traces joined end to end repeat the first line.
      if (!sawVersion || text.startsWith('{"llmtrace"')) {
        checkVersion(text);
        sawVersion = true;
        return;
      }
      const { exchange, record } = readRecordLine(text) ?? {};
      if (exchange === undefined || !record) {
        sink.skip(line, "This line is cut off or damaged.");
        for (const stored of open.values()) stored.mayHaveGap = true;
        return;
      }
      if (record.type === "request") {
        open.get(exchange)?.abandon();
        open.set(exchange, new StoredExchange(source, sink, record, line, readRecordLine));
        return;
      }
      // An answer whose request line is lost is still worth showing.
      const stored = open.get(exchange) ?? new StoredExchange(source, sink, { type: "request" }, line, readRecordLine);
      stored.push(record, start, end, line);
      if (record.type === "end") open.delete(exchange);
      else open.set(exchange, stored);
    });
    for await (const piece of source.pieces()) lines.push(piece);
    lines.end();
    for (const stored of open.values()) stored.abandon();
  },
};

function checkVersion(line: string): void {
  const version = asObject(parseJson(line)).llmtrace;
  if (version === FORMAT_VERSION) return;
  throw new UserError(
    typeof version === "number" && version > FORMAT_VERSION
      ? `This trace has format version ${version}, from a newer Deltascope; this one reads version ${FORMAT_VERSION}. Update Deltascope to open it.`
      : "The first line of this .llmtrace does not hold a format version.",
  );
}

/** Remembers which lines hold an exchange's body, so that the body itself need not stay in memory. */
class StoredExchange {
  /** A damaged line came while the exchange was open, and may have been one of its reads. */
  mayHaveGap = false;
  private readonly starts = new Column(Float64Array);
  private readonly lengths = new Column(Uint32Array);
  private readonly body: PiecedBody;
  private readonly feed: RecordFeed;

  constructor(source: Source, sink: TraceSink, request: RequestLine, line: number, readLine: LineReader) {
    this.body = new PiecedBody(async (index) => {
      const stored = await source.read(this.starts.get(index), this.lengths.get(index));
      const record = readLine(stored.toString())?.record;
      if (record?.type !== "read") throw new UserError("The file has changed since it was opened.");
      return record.bytes;
    });
    this.feed = new RecordFeed(sink, request, this.body, line);
  }

  push(record: Exclude<TraceRecord, RequestLine>, start: number, end: number, line: number): void {
    if (record.type === "read") {
      this.starts.push(start);
      this.lengths.push(end - start);
      this.body.add(record.bytes.length);
    }
    if (this.mayHaveGap) this.feed.exchange.lose("events");
    this.feed.push(record, line);
  }

  abandon(): void {
    this.feed.push({ type: "end", outcome: "unrecorded" });
  }
}
