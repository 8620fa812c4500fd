import type { ExchangeBuilder } from "../exchange/exchange";
import { FramePositions } from "../exchange/frames";
import type { ResponseHead } from "../http";
import { PackedBytes } from "../trace/packed";
import type { Ending, ExchangeStart, Reread, TraceSink } from "../trace/types";
import { decodeUtf8 } from "../util/bytes";
import { yieldIfDue } from "../util/event-loop";

/** How many frames are read before the event loop may turn. */
const FRAMES_PER_STEP = 200;
/** The positions of a short response take far less memory as compressed text, and a log may hold many such. */
const MAX_STORED_POSITIONS = 100;
const NOT_STORED = { body: undefined, reads: undefined, redactor: undefined, reread: undefined, parsedBody: undefined };

/** What is needed, beside its start, to read an exchange again from its frames' bytes. */
export interface SavedResponse {
  positions: FramePositions;
  response?: ResponseHead;
  ending?: Ending;
  gapEvents: readonly number[];
}

/** The part of a snapshot that is stored as JSON. */
interface Stored extends Omit<SavedResponse, "positions"> {
  start: Omit<ExchangeStart, "body" | "reads">;
  positions?: number[][];
}

/** Ways to read exchanges again from the positions of their frames, for formats that have none of their own. */
export class Snapshots {
  private packed: PackedBytes | undefined;

  add(given: ExchangeStart, { response, ending, losses, origin, frames, gapEvents }: ExchangeBuilder): Reread {
    const start = Object.assign({}, given as Stored["start"], NOT_STORED, {
      // A redactor holds its whole request, so it is not kept. Its frames came redacted.
      request: given.redactor ? given.redactor.request : given.request,
      line: origin.line,
      lost: [...losses],
      delimited: true,
    });
    const isShort = frames.count <= MAX_STORED_POSITIONS;
    const positions = isShort ? frames.positions.toLists() : undefined;
    this.packed ??= new PackedBytes();
    const { packed } = this;
    const offset = packed.size;
    packed.appendText(JSON.stringify({ start, positions, response, ending, gapEvents } satisfies Stored));
    return rereadFrames(packed, offset, packed.size, given.body, given.reads, isShort ? undefined : frames.positions);
  }
}

/** Apart from its caller, so that the closure holds only these arguments. */
function rereadFrames(
  packed: PackedBytes,
  offset: number,
  end: number,
  body: ExchangeStart["body"],
  reads: ExchangeStart["reads"],
  kept: FramePositions | undefined,
): Reread {
  return async (sink) => {
    const text = decodeUtf8(await packed.read(offset, end - offset));
    // Only an unknown time is written as null.
    const { start, positions = [], ...saved }: Stored = JSON.parse(text, (_, value) => value ?? Number.NaN);
    await replayFrames(
      sink,
      { ...start, body, reads },
      { ...saved, positions: kept ?? FramePositions.fromLists(positions) },
    );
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
