import { platform } from "#platform";

/** The editor counts 50 ms as a block. Several tasks may share one turn, and a busy machine doubles each. */
const TURN_MS = 5;

let turnStart = 0;

/** Long work awaits this between its steps. It lets the event loop turn only when that is due, so it can be called often. */
export function yieldIfDue(): Promise<void> | undefined {
  if (performance.now() - turnStart < TURN_MS) return undefined;
  return platform.yieldToEventLoop().then(() => {
    turnStart = performance.now();
  });
}

/** `items.map`, without holding up the event loop. `perStep` is how many items take up to about a millisecond. */
export async function mapInSteps<Item, Result>(
  items: readonly Item[],
  perStep: number,
  convert: (item: Item) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const item of items) if (results.push(convert(item)) % perStep === 0) await yieldIfDue();
  return results;
}
