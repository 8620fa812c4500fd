import { jsonFrame } from "../../http";
import { encodeUtf8 } from "../../util/bytes";
import { memorySource } from "../sources";
import type { ExchangeStart, TraceSink } from "../types";

/** Adds an exchange whose one frame we wrote, to stand for output or an error that came in another form. */
export function addPayload(
  sink: TraceSink,
  data: string,
  start: Partial<ExchangeStart> & { line: number },
  status?: number,
): void {
  const body = memorySource("", encodeUtf8(data));
  const exchange = sink.open({ body, delimited: true, lost: ["framing", "envelope", "times"], ...start });
  if (status !== undefined) exchange.respond({ status, headers: [], time: Number.NaN });
  exchange.frame(jsonFrame(data, 0, body.size, start.line));
  exchange.end({ outcome: "complete" });
}
