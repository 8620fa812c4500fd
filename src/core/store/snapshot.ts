import { platform } from "#platform";
import type { ExchangeBuilder } from "../exchange/exchange";
import type { FramePositions } from "../exchange/frames";
import type { ResponseHead } from "../http";
import type { Ending, ExchangeStart, Reread } from "../trace/types";
import { decodeUtf8, encodeUtf8 } from "../util/bytes";

/** A way to read an exchange again from the positions of its frames, for a format that has none of its own. */
export function snapshotExchange(
  { request: given, redactor, reread: _, ...start }: ExchangeStart,
  exchange: ExchangeBuilder,
): Reread {
  // A redactor holds its whole request, so it is not kept. Its frames came redacted.
  const request = redactor ? redactor.request : given;
  const { response, ending, losses, origin, frames } = exchange;
  const packedRequest = request && platform.compressBlock(encodeUtf8(JSON.stringify(request)));
  const fields = {
    ...start,
    line: origin.line,
    lost: [...losses].filter((loss) => loss !== "events"),
    delimited: true,
  };
  return rereadFrames(fields, packedRequest, frames.positions, response, ending, new Set(exchange.gapEvents));
}

/** Apart from its caller, so that the closure holds only these arguments. */
function rereadFrames(
  start: ExchangeStart,
  packedRequest: Uint8Array | undefined,
  positions: FramePositions,
  response: ResponseHead | undefined,
  ending: Ending | undefined,
  gapEvents: ReadonlySet<number>,
): Reread {
  return async (sink) => {
    const request = packedRequest && JSON.parse(decodeUtf8(await platform.decompressBlock(packedRequest)));
    const exchange = sink.open({ ...start, request });
    if (response) exchange.respond(response);
    for (let event = 1; event <= positions.offsets.length; event++) {
      if (gapEvents.has(event)) exchange.lose("events");
      const { offset, length } = positions.get(event);
      exchange.frame(positions.parse(event, await start.body.read(offset, length)));
    }
    if (gapEvents.size > 0) exchange.lose("events");
    exchange.end(ending ?? { outcome: "unrecorded" });
  };
}
