import type { Exchange } from "../exchange/model";
import { grouped } from "../util/words";

const MAX_EVENTS = 200_000;
const MAX_MEGABYTES = 100;

/** Why an answer is too large to be held in memory whole, if it is. */
export function oversize({ frames }: Exchange): string | undefined {
  let bytes = 0;
  for (let event = 1; event <= Math.min(frames.count, MAX_EVENTS); event++) bytes += frames.position(event).length;
  if (frames.count <= MAX_EVENTS && bytes <= MAX_MEGABYTES * 1e6) return undefined;
  return `The answer is over the limit for this: ${grouped(MAX_EVENTS)} events or ${MAX_MEGABYTES} MB.`;
}
