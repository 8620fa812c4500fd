import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Job, Result } from "./types";

const PATIENCE_MS = 10_000;
const HEAP_MEGABYTES = 1024;

/** The library got no further, or ran out of memory. */
export interface Stall {
  stalledAt: number;
}

/** Runs the libraries in a thread of their own, where they can neither block, log nor read the environment. */
export class Sandbox {
  private worker: Worker | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private readonly served = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));

  /** `bundle` is the path of dist/clients.cjs. It is loaded by the first job. */
  constructor(
    private readonly bundle: string | URL,
    private readonly patienceMs = PATIENCE_MS,
  ) {}

  run(job: Job, signal?: AbortSignal): Promise<Result | Stall> {
    const result = this.queue.then(() => this.runAlone(job, signal));
    this.queue = result.catch(() => {});
    return result;
  }

  /** Frees the thread's memory. An idle one keeps no process alive. */
  async dispose(): Promise<void> {
    const { worker } = this;
    this.worker = undefined;
    await worker?.terminate();
  }

  private async runAlone(job: Job, signal?: AbortSignal): Promise<Result | Stall> {
    signal?.throwIfAborted();
    this.worker ??= this.start();
    Atomics.store(this.served, 0, 0);
    const stalled = new AbortController();
    let seen = -1;
    const watch = setInterval(() => {
      if (seen === Atomics.load(this.served, 0)) stalled.abort();
      seen = Atomics.load(this.served, 0);
    }, this.patienceMs / 2);
    try {
      this.worker.postMessage(job);
      const [result] = await once(this.worker, "message", {
        signal: AbortSignal.any(signal ? [signal, stalled.signal] : [stalled.signal]),
      });
      this.worker?.unref();
      return result;
    } catch (error) {
      await this.dispose();
      const isStall = stalled.signal.aborted || (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY";
      if (!isStall) throw error;
      return { stalledAt: Atomics.load(this.served, 0) };
    } finally {
      clearInterval(watch);
    }
  }

  private start(): Worker {
    const worker = new Worker(this.bundle, {
      workerData: this.served,
      env: {},
      stdout: true,
      stderr: true,
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MEGABYTES },
    });
    // A failure between jobs concerns nobody; the next job starts a new thread.
    return worker.on("error", () => this.dispose());
  }
}
