/**
 * Runs a job with a signal that aborts after a time, or when the caller's does.
 * Node.js 20 may collect an `AbortSignal.timeout` that only `AbortSignal.any` holds, and it then never fires.
 */
export async function withTimeout<Result>(
  ms: number,
  signal: AbortSignal | undefined,
  job: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), ms);
  try {
    return await job(signal ? AbortSignal.any([signal, timeout.signal]) : timeout.signal);
  } finally {
    clearTimeout(timer);
  }
}
