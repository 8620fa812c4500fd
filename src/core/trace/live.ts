import { RecordFeed, type TraceRecord } from "./records";
import { PiecedBody } from "./sources";
import type { TraceSink } from "./types";
import type { TraceWriter } from "./writer";

/** Takes exchanges, as they happen, both to the pipeline and to a file. */
export class LiveTrace {
  private exchangeCount = 0;
  /** The first line holds the format version. */
  private line = 1;

  constructor(
    private readonly sink: TraceSink,
    private readonly writer?: TraceWriter,
  ) {}

  /** Returns the handler for the records of one more exchange, the request first. */
  nextExchange(): (record: TraceRecord) => void {
    const number = ++this.exchangeCount;
    const reads: Buffer[] = [];
    const body = new PiecedBody((index) => reads[index] as Buffer);
    let feed: RecordFeed | undefined;
    return (record) => {
      this.writer?.write(number, record);
      this.line++;
      if (record.type === "read") {
        reads.push(record.bytes);
        body.add(record.bytes.length);
      }
      if (record.type === "request") feed = new RecordFeed(this.sink, record, body, this.line);
      else feed?.push(record, this.line);
    };
  }
}
