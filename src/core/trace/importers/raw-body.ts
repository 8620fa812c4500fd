import { BodyReader } from "../body";
import type { Importer, Source, TraceSink } from "../types";

/** A response body saved as it came. It is the last resort, so it claims everything. */
export const rawBody: Importer = {
  form: "response body",
  claims: () => true,

  async read(source: Source, sink: TraceSink): Promise<void> {
    const exchange = sink.open({ body: source, delimited: false, lost: ["times", "request"], line: 1 });
    const reader = new BodyReader((frame) => exchange.frame(frame));
    for await (const piece of source.pieces()) reader.push(piece);
    reader.end();
    exchange.end({ outcome: "complete" });
  },
};
