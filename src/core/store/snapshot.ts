import type { ExchangeBuilder } from "../exchange/exchange";
import { FramePositions } from "../exchange/frames";
import type { ResponseHead } from "../http";
import { RepeatedTexts, type Span } from "../json/repeated-text";
import { PackedBytes } from "../trace/packed";
import type { Ending, ExchangeStart, Reread, TraceSink } from "../trace/types";
import { decodeUtf8 } from "../util/bytes";
import { yieldIfDue } from "../util/event-loop";

/** How many frames are read before the event loop may turn. */
const FRAMES_PER_STEP = 200;
/** The positions of a short response take far less memory as compressed text, and a log may hold many such. */
const MAX_STORED_POSITIONS = 100;
/** A request this long may repeat much of an earlier one, and is stored in pieces. */
const MIN_PIECED_CHARACTERS = 16_000;
const NOT_STORED = {
  body: undefined,
  reads: undefined,
  redactor: undefined,
  reread: undefined,
  parsedBody: undefined,
  pastedTools: undefined,
};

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
  /** Where the pieces of a long request's body lie. Each is a JSON string with a comma after it. */
  spans?: Span[];
}

/** Ways to read exchanges again from the positions of their frames, for formats that have none of their own. */
export class Snapshots {
  private packed: PackedBytes | undefined;
  private bodies: RepeatedTexts | undefined;

  add(given: ExchangeStart, { response, ending, losses, origin, frames, gapEvents }: ExchangeBuilder): Reread {
    this.packed ??= new PackedBytes();
    const { packed } = this;
    // A redactor holds its whole request, so it is not kept. Its frames came redacted.
    const request = given.redactor ? given.redactor.request : given.request;
    const spans = this.addPieces(packed, request?.body);
    const start = Object.assign({}, given as Stored["start"], NOT_STORED, {
      request: spans ? { ...request, body: undefined } : request,
      line: origin.line,
      lost: [...losses],
      delimited: true,
    });
    const isShort = frames.count <= MAX_STORED_POSITIONS;
    const positions = isShort ? frames.positions.toLists() : undefined;
    const offset = packed.size;
    packed.appendText(JSON.stringify({ start, positions, spans, response, ending, gapEvents } satisfies Stored));
    const { body, reads, pastedTools } = given;
    return rereadFrames(packed, offset, packed.size, body, reads, pastedTools, isShort ? undefined : frames.positions);
  }

  private addPieces(packed: PackedBytes, body = ""): Span[] | undefined {
    if (body.length < MIN_PIECED_CHARACTERS) return undefined;
    this.bodies ??= new RepeatedTexts((piece) => {
      const offset = packed.size;
      packed.appendText(`${JSON.stringify(piece)},`);
      return [offset, packed.size - offset];
    });
    return this.bodies.add(body);
  }
}

async function readPieces(packed: PackedBytes, spans: readonly Span[]): Promise<string> {
  let list = "";
  for (const [offset, length] of spans) {
    list += decodeUtf8(await packed.read(offset, length));
    await yieldIfDue();
  }
  return (JSON.parse(`[${list}""]`) as string[]).join("");
}

/** Apart from its caller, so that the closure holds only these arguments. */
function rereadFrames(
  packed: PackedBytes,
  offset: number,
  end: number,
  body: ExchangeStart["body"],
  reads: ExchangeStart["reads"],
  pastedTools: ExchangeStart["pastedTools"],
  kept: FramePositions | undefined,
): Reread {
  return async (sink) => {
    const text = decodeUtf8(await packed.read(offset, end - offset));
    // Only an unknown time is written as null.
    const { start, positions = [], spans, ...saved }: Stored = JSON.parse(text, (_, value) => value ?? Number.NaN);
    const request = spans ? { ...start.request, body: await readPieces(packed, spans) } : start.request;
    await replayFrames(
      sink,
      { ...start, request, body, reads, pastedTools },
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
