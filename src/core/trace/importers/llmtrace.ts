import type { JsonObject } from "../../json/values";
import { asObject, parseJson } from "../../json/values";
import { UserError } from "../../util/errors";
import { memoizeByItem } from "../../util/memo";
import type { LineHandler } from "../lines";
import { LineSplitter } from "../lines";
import type { FeedRecord } from "../records";
import { FORMAT_LINE, FORMAT_VERSION, RecordFeed, type RequestLine, StoredReads } from "../records";
import { bufferReads, sourceOver } from "../sources";
import type { ByteRanges, EscapedRead, Importer, Reread, TraceSink } from "../types";
import { RecordFramer } from "./llmtrace-framer";
import { matchRead, type ParsedLine, RecordParser } from "./llmtrace-lines";

/** The line with the version, or any record: a part of a trace lacks the first line. A prefix may stand before it. */
const OWN_OBJECT =
  /^[^"'{}\n]{0,80}\{\s*"(?:llmtrace"\s*:|exchange"\s*:\s*\d+\s*,\s*"type"\s*:\s*"(?:request|response|read|end)")/m;

export const llmtrace: Importer = {
  form: "Deltascope trace",
  // The pattern is slow on a text that has neither name.
  detect: (head) => (head.includes('llmtrace"') || head.includes('exchange"')) && OWN_OBJECT.test(head),
  read: (source, sink) => readRecords(bufferReads(source), source.pieces(), sink),
};

/** The part of a file that one exchange's records lie in. Those of other exchanges may lie between them. */
export interface RecordSpan {
  exchange: number;
  start: number;
  end: number;
  line: number;
}

/** One for each file, so that exchanges that are read again share their unchanged parts too. */
const parserFor = memoizeByItem((_: ByteRanges) => new RecordParser());

export function rereadSpan(file: ByteRanges, span: RecordSpan): Reread {
  return (sink) => {
    const size = span.end - span.start;
    const read: ByteRanges["read"] = (offset, length) =>
      file.read(span.start + offset, Math.min(length, size - offset));
    return readRecords(file, sourceOver("", size, { read }).pieces(), sink, span);
  };
}

async function readRecords(
  file: ByteRanges,
  pieces: AsyncIterable<Uint8Array>,
  sink: TraceSink,
  only?: RecordSpan,
): Promise<void> {
  const parser = parserFor(file);
  const open = new Map<number, StoredExchange>();
  const [firstByte, linesBefore] = only ? [only.start, only.line - 1] : [0, 0];
  let hasSkipped = false;
  const reportDamage = (line: number): void => {
    sink.fail(line, "This line is truncated or damaged.");
    for (const stored of open.values()) stored.mayHaveGap = true;
  };
  const add = ({ exchange, record, parsedBody }: ParsedLine, start: number, end: number, line: number): void => {
    if (only && exchange !== only.exchange) return;
    let stored = open.get(exchange);
    if (record.type === "request") stored?.abandon();
    if (record.type === "request" || !stored) {
      const request: RequestLine = record.type === "request" ? record : { type: "request" };
      stored = new StoredExchange(file, sink, request, parsedBody, { exchange, start, end, line });
      open.set(exchange, stored);
      // A response whose first records are lost is still worth showing.
      if (request !== record) sink.skip(line, "The request of this exchange is missing, so it was not checked.");
      stored.mayHaveGap = record.type === "read" || record.type === "end";
    }
    if (record.type !== "request") stored.push(record, start, end, line);
    if (record.type === "end") open.delete(exchange);
  };
  const framer = new RecordFramer({
    object(text, start, end, line) {
      const parsed = parser.parse(text);
      if (parsed) add(parsed, start, end, line);
      // Traces joined end to end repeat the first line.
      else if (/"llmtrace"\s*:/.test(text)) checkVersion(text, line);
      else reportDamage(line);
    },
    text(line, kind) {
      // Between the records of an exchange, any text may be what is left of a read.
      if (kind === "damage" || (kind === "prose" && open.size > 0)) reportDamage(line);
      else if (kind === "prose" && !hasSkipped) {
        hasSkipped = true;
        sink.skip(line, "The text around the records is not part of the trace.");
      }
    },
  });
  const onLine: LineHandler = (text, from, to, number) => {
    const start = firstByte + from;
    const end = firstByte + to;
    const line = linesBefore + number;
    const read = matchRead(text, line);
    if (read) framer.dispatch();
    if (read && open.get(read.exchange)?.pushEscaped(read, start, end)) return;
    const parsed = parser.parse(text, read);
    if (!parsed) return framer.line(text, start, line);
    framer.dispatch();
    add(parsed, start, end, line);
  };
  const lines = new LineSplitter(onLine, true);
  for await (const piece of pieces) lines.push(piece);
  lines.end();
  framer.dispatch();
  for (const stored of open.values()) stored.abandon();
}

function checkVersion(text: string, line: number): void {
  const version = asObject(parseJson(text)).llmtrace;
  if (version === FORMAT_VERSION) return;
  throw new UserError(
    typeof version === "number" && version > FORMAT_VERSION
      ? `This trace has format version ${version}, from a newer Deltascope; this one reads version ${FORMAT_VERSION}. Update Deltascope to open it.`
      : `Line ${line} does not contain a valid format version. It should be ${FORMAT_LINE.trim()}.`,
  );
}

class StoredExchange {
  /** A damaged line came while the exchange was open, and may have been one of its reads. */
  mayHaveGap = false;
  private readonly feed: RecordFeed;
  private readonly reads: StoredReads;

  constructor(
    file: ByteRanges,
    sink: TraceSink,
    request: RequestLine,
    parsedBody: JsonObject | undefined,
    private readonly span: RecordSpan,
  ) {
    this.reads = new StoredReads(file);
    const reread = (): Reread => rereadSpan(file, span);
    this.feed = new RecordFeed(sink, request, this.reads, span.line, { reread, parsedBody });
  }

  push(record: FeedRecord, start: number, end: number, line: number): void {
    this.span.end = end;
    if (record.type === "read") this.reads.add({ start, end });
    if (this.mayHaveGap) this.feed.exchange.lose("events");
    this.feed.push(record, line);
  }

  pushEscaped(read: EscapedRead, start: number, end: number): boolean {
    if (this.mayHaveGap || !this.feed.pushEscaped(read)) return false;
    this.span.end = end;
    this.reads.add({ start, end });
    return true;
  }

  abandon(): void {
    this.feed.push({ type: "end", outcome: "unrecorded" });
  }
}
