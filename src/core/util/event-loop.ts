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

/** Work that yields wherever it may be interrupted. */
export type Steps<Result> = Generator<void, Result>;

export function runAtOnce<Result>(steps: Steps<Result>): Result {
  let step = steps.next();
  while (!step.done) step = steps.next();
  return step.value;
}

/** Like `runAtOnce`, without holding up the event loop. */
export async function runInSteps<Result>(steps: Steps<Result>): Promise<Result> {
  for (;;) {
    await yieldIfDue();
    const step = steps.next();
    if (step.done) return step.value;
  }
}
