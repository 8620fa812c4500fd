import type { ChildProcess } from "node:child_process";
import { on } from "node:events";
import type { ClientResult, ClientRunner, Job, Reply, Stall } from "../../core/diagnose/clients/types";
import { UserError } from "../../core/util/errors";

/** A library that reads no event for this long is considered hung. */
const TIMEOUT_MS = 10_000;

/**
 * Runs the libraries in a separate process, where they cannot block, log or read the environment.
 * A thread is not enough, because one that is iterating over a huge sparse array cannot be stopped.
 */
export class Sandbox implements ClientRunner {
  private child: ChildProcess | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  /** `bundle` is the path of dist/clients.cjs. It is loaded by the first job. */
  constructor(
    private readonly bundle: string | URL,
    private readonly timeoutMs = TIMEOUT_MS,
  ) {}

  run(job: Job, signal?: AbortSignal): Promise<ClientResult | Stall> {
    const result = this.queue.then(() => this.runAlone(job, signal));
    this.queue = result.catch(() => {});
    return result;
  }

  /** Ends the child process to free its memory. An idle child does not keep this process alive, and exits with it. */
  dispose(): void {
    this.child?.kill("SIGKILL");
    this.child = undefined;
  }

  private async runAlone(job: Job, signal?: AbortSignal): Promise<ClientResult | Stall> {
    signal?.throwIfAborted();
    const child = this.child?.connected ? this.child : await this.start();
    const watchdog = setTimeout(() => this.dispose(), this.timeoutMs);
    let served: number | undefined;
    try {
      child.channel?.ref();
      child.send(job, () => {});
      for await (const [reply] of on(child, "message", { signal, close: ["disconnect"] }) as AsyncIterable<[Reply]>) {
        if (typeof reply !== "number") return reply;
        served = reply;
        watchdog.refresh();
      }
    } catch (error) {
      this.dispose();
      throw error;
    } finally {
      clearTimeout(watchdog);
      child.channel?.unref();
    }
    if (served === undefined) throw new UserError(`The client libraries in ${this.bundle} did not start.`);
    return { stalledAt: served };
  }

  private async start(): Promise<ChildProcess> {
    const { fork } = await import("node:child_process");
    // In the editor, the executable is Electron, which acts as Node.js only with this variable.
    const env = { ELECTRON_RUN_AS_NODE: "1" };
    this.child = fork(this.bundle, { env, execArgv: [], stdio: ["ignore", "ignore", "ignore", "ipc"] });
    this.child.unref();
    return this.child;
  }
}
