import { platform } from "#platform";
import type { ExchangeBuilder } from "../exchange/exchange";
import type { FramePositions } from "../exchange/frames";
import type { ResponseHead } from "../http";
import type { Ending, ExchangeStart, Reread } from "../trace/types";
import { decodeUtf8, encodeUtf8 } from "../util/bytes";

/** A way to read an exchange again from the positions of its frames, for a format that has none of its own. */
export function snapshotExchange({ request, ...start }: ExchangeStart, exchange: ExchangeBuilder): Reread {
  const { response, ending, losses, origin, frames } = exchange;
  const packedRequest = request && platform.compressBlock(encodeUtf8(JSON.stringify(request)));
  const fields = { ...start, line: origin.line, lost: [...losses], delimited: true };
  return rereadFrames(fields, packedRequest, frames.positions, response, ending);
}

/** Apart from its caller, so that the closure holds only these arguments. */
function rereadFrames(
  start: ExchangeStart,
  packedRequest: Uint8Array | undefined,
  positions: FramePositions,
  response: ResponseHead | undefined,
  ending: Ending = { outcome: "unrecorded" },
): Reread {
  return async (sink) => {
    const request = packedRequest && JSON.parse(decodeUtf8(await platform.decompressBlock(packedRequest)));
    const exchange = sink.open({ ...start, request });
    if (response) exchange.respond(response);
    for (let event = 1; event <= positions.offsets.length; event++) {
      const { offset, length } = positions.get(event);
      exchange.frame(positions.parse(event, await start.body.read(offset, length)));
    }
    exchange.end(ending);
  };
}
