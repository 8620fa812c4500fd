import { RecordFeed, StoredReads, type TraceRecord } from "./records";
import type { NetworkRead, TraceSink } from "./types";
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
    const stored = this.writer && new StoredReads(this.writer);
    // Those after the last that reached the file.
    const unstored: NetworkRead[] = [];
    const fetchRead = (index: number): NetworkRead | Promise<NetworkRead> =>
      stored && index < stored.count ? stored.fetch(index) : (unstored[index - (stored?.count ?? 0)] as NetworkRead);
    let feed: RecordFeed | undefined;
    return (record) => {
      const place = this.writer?.write(number, record);
      this.line++;
      if (record.type === "read") {
        if (place) stored?.add(place.start, place.end);
        else unstored.push(record);
      }
      if (record.type === "request") feed = new RecordFeed(this.sink, record, fetchRead, this.line);
      else feed?.push(record, this.line);
    };
  }
}
