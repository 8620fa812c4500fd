import { platform } from "#platform";
import type { ExchangeBuilder } from "../exchange/exchange";
import { FramePositions } from "../exchange/frames";
import type { ResponseHead } from "../http";
import type { Ending, ExchangeStart, Reread, TraceSink } from "../trace/types";
import { decodeUtf8, encodeUtf8 } from "../util/bytes";
import { yieldIfDue } from "../util/event-loop";

/** How many frames are read before the event loop may turn. */
const FRAMES_PER_STEP = 200;
/** The positions of a short response take a quarter of the memory as text, and a log may hold many such. */
const MAX_FRAMES_AS_TEXT = 100;

/** What is needed, beside its start, to read an exchange again from its frames' bytes. */
export interface SavedResponse {
  positions: FramePositions;
  response?: ResponseHead;
  ending?: Ending;
  gapEvents: readonly number[];
}

/** A way to read an exchange again from the positions of its frames, for a format that has none of its own. */
export function snapshotExchange(
  { request: given, redactor, reread: _, parsedBody: __, ...start }: ExchangeStart,
  exchange: ExchangeBuilder,
): Reread {
  // A redactor holds its whole request, so it is not kept. Its frames came redacted.
  const request = redactor ? redactor.request : given;
  const { response, ending, losses, origin, frames, gapEvents } = exchange;
  const packedRequest = request && platform.compressBlock(encodeUtf8(JSON.stringify(request)));
  const fields = { ...start, line: origin.line, lost: [...losses], delimited: true };
  const positions = frames.count <= MAX_FRAMES_AS_TEXT ? frames.positions.toText() : frames.positions;
  return rereadFrames(fields, packedRequest, positions, { response, ending, gapEvents });
}

/** Apart from its caller, so that the closure holds only these arguments. */
function rereadFrames(
  start: ExchangeStart,
  packedRequest: Uint8Array | undefined,
  kept: FramePositions | string,
  saved: Omit<SavedResponse, "positions">,
): Reread {
  return (sink) => {
    const request = packedRequest && JSON.parse(decodeUtf8(platform.decompressBlock(packedRequest)));
    const positions = typeof kept === "string" ? FramePositions.fromText(kept) : kept;
    return replayFrames(sink, { ...start, request }, { ...saved, positions });
  };
}

export async function replayFrames(
  sink: TraceSink,
  start: ExchangeStart,
  { positions, response, ending, gapEvents }: SavedResponse,
): Promise<void> {
  const exchange = sink.open({ ...start, lost: start.lost.filter((loss) => loss !== "events") });
  const gaps = new Set(gapEvents);
  const count = positions.offsets.length;
  if (response) exchange.respond(response);
  for (let event = 1; event <= count; event++) {
    if (gaps.has(event)) exchange.lose("events");
    const { offset, length } = positions.get(event);
    exchange.frame(positions.parse(event, await start.body.read(offset, length)));
    if (event % FRAMES_PER_STEP === 0) await yieldIfDue();
  }
  if (gaps.has(count + 1)) exchange.lose("events");
  exchange.end(ending ?? { outcome: "unrecorded" });
}
