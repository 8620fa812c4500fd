import type { Frame } from "../http/types";
import { BodyReader } from "../trace/body";
import type { Exchange } from "./exchange";

/** Reads all of an exchange's frames back from its trace, in order. */
export async function* storedFrames(exchange: Exchange): AsyncIterable<Frame> {
  const frames: Frame[] = [];
  for (let event = 1, { count } = exchange.frames; event <= count; event++) {
    const reader = new BodyReader((frame) => frames.push(frame));
    reader.push(await exchange.frames.bytes(event));
    reader.end();
    yield* frames.splice(0);
  }
}
