import { asObject, parseJson } from "../../json/values";
import { UserError } from "../../util/errors";
import { LineSplitter } from "../lines";
import { FORMAT_VERSION, RecordFeed, type RequestLine, StoredReads, type TraceRecord } from "../records";
import { windowed } from "../sources";
import type { ByteRanges, Importer, Source, TraceSink } from "../types";

export const llmtrace: Importer = {
  form: "Deltascope trace",
  claims: (head) => /^\s*\{\s*"llmtrace"\s*:/.test(head),

  async read(source: Source, sink: TraceSink): Promise<void> {
    const { readRecordLine } = await import("./llmtrace-lines");
    const file = windowed(source);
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
        sink.fail(line, "This line is cut off or damaged.");
        for (const stored of open.values()) stored.mayHaveGap = true;
        return;
      }
      if (record.type === "request") {
        open.get(exchange)?.abandon();
        open.set(exchange, new StoredExchange(file, sink, record, line));
        return;
      }
      // An answer whose request line is lost is still worth showing.
      const stored = open.get(exchange) ?? new StoredExchange(file, sink, { type: "request" }, line);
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

class StoredExchange {
  /** A damaged line came while the exchange was open, and may have been one of its reads. */
  mayHaveGap = false;
  private readonly feed: RecordFeed;
  private readonly reads: StoredReads;

  constructor(file: ByteRanges, sink: TraceSink, request: RequestLine, line: number) {
    this.reads = new StoredReads(file);
    this.feed = new RecordFeed(sink, request, this.reads, line);
  }

  push(record: Exclude<TraceRecord, RequestLine>, start: number, end: number, line: number): void {
    if (record.type === "read") this.reads.add({ start, end });
    if (this.mayHaveGap) this.feed.exchange.lose("events");
    this.feed.push(record, line);
  }

  abandon(): void {
    this.feed.push({ type: "end", outcome: "unrecorded" });
  }
}
