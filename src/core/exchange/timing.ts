import type { Exchange } from "./model";

/** Output that came within less than this was buffered on its way, and shows no rate. */
const MIN_RATE_MS = 50;

/** In milliseconds after the request was sent. */
export interface Timing {
  headers?: number;
  firstToken?: number;
  total: number;
  /** From the server's own token count, never from the number of deltas. */
  tokensPerSecond?: number;
}

/** Undefined where no times were recorded. */
export function timingOf(exchange: Exchange): Timing | undefined {
  const { frames, output, lastUsage, ending, response, stream } = exchange;
  const last = frames.time(frames.count);
  if (last === undefined) return undefined;
  const timing: Timing = { headers: response?.time, total: ending?.time ?? last };
  const firstEvent = output.choices.reduce(
    (first, { firstOutputEvent = Infinity }) => Math.min(first, firstOutputEvent),
    Infinity,
  );
  // A non-streaming response does not show when its tokens were made.
  if (!stream || firstEvent === Infinity) return timing;

  const firstToken = frames.time(firstEvent) ?? 0;
  const count = lastUsage?.completion ?? output.choices.reduce((sum, { tokenLog }) => sum + tokenLog.count, 0);
  const tokensPerSecond =
    count > 1 && last - firstToken >= MIN_RATE_MS ? ((count - 1) * 1000) / (last - firstToken) : undefined;
  return { headers: timing.headers, firstToken, total: timing.total, tokensPerSecond };
}
