import { BodyReader } from "../trace/body";
import { windowed } from "../trace/sources";
import type { Frame } from "../trace/types";
import type { Exchange } from "./exchange";

/** Reads all of an exchange's frames back from its trace, in order. */
export async function* storedFrames(exchange: Exchange): AsyncIterable<Frame> {
  const body = windowed(exchange.body);
  const frames: Frame[] = [];
  for (let event = 1, { count } = exchange.frames; event <= count; event++) {
    const { offset, length } = exchange.frames.position(event);
    const reader = new BodyReader((frame) => frames.push(frame));
    reader.push(await body.read(offset, length));
    reader.end();
    yield* frames.splice(0);
  }
}
