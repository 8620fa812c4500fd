import type { ExchangeSummary } from "../core/store/summary";
import { PackedBytes } from "../core/trace/packed";
import { decodeUtf8 } from "../core/util/bytes";

/** The reports on exchanges that left memory before their turn to be printed came. They are kept compressed. */
export class RenderedTexts {
  private readonly bytes = new PackedBytes();
  /** By id. The summary tells an exchange from one that had its id in an earlier attempt to read the file. */
  private readonly entries: { summary: ExchangeSummary; start: number; end: number; late?: Promise<string> }[] = [];

  add(summary: ExchangeSummary, text: string | Promise<string>): void {
    const start = this.bytes.size;
    if (typeof text === "string") this.bytes.appendText(text);
    this.entries[summary.id] = {
      summary,
      start,
      end: this.bytes.size,
      late: typeof text === "string" ? undefined : text,
    };
  }

  get(wanted: ExchangeSummary): Promise<string> | undefined {
    const entry = this.entries[wanted.id];
    if (entry?.summary !== wanted) return undefined;
    return entry.late ?? this.bytes.read(entry.start, entry.end - entry.start).then(decodeUtf8);
  }
}
