import { type ChildProcessWithoutNullStreams, spawnSync } from "node:child_process";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { ReadBuffer, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import spawn from "cross-spawn";
import { messageOf } from "../../core/util/errors";

const KEPT_CHARACTERS = 100_000;
const GRACE_MS = 1000;
const IS_WINDOWS = process.platform === "win32";

/**
 * A server on standard input and output. The SDK's own transport ends only the process that it started, which leaves
 * the server running behind `npx`, `uvx` or a shell. This one ends the whole process group.
 */
export class ChildTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of what the server wrote to standard error. */
  stderr = "";
  /** It wrote something other than MCP messages to standard output. */
  hasStrayOutput = false;
  /** How it ended, if it did so before it was told to. */
  ending: string | undefined;
  private child: ChildProcessWithoutNullStreams | undefined;
  private closing: Promise<void> | undefined;
  private readonly kill = (): void => this.signal("SIGKILL");

  constructor(
    private readonly command: string,
    private readonly args: readonly string[],
    private readonly options: { env: NodeJS.ProcessEnv; cwd?: string },
  ) {}

  async start(): Promise<void> {
    const child = spawn(this.command, this.args, { ...this.options, detached: !IS_WINDOWS, windowsHide: true });
    const buffer = new ReadBuffer();
    this.child = child;
    process.on("exit", this.kill);
    child.stdout.on("data", (chunk: Buffer) => this.read(buffer, chunk));
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.stderr = (this.stderr + text).slice(-KEPT_CHARACTERS);
    });
    // A server that has gone cannot be written to, and its exit says more than that.
    child.stdin.on("error", () => {});
    child.on("error", (error) => this.onerror?.(error));
    // A process that the server started may keep its output open, and then "close" would never come.
    child.on("exit", () =>
      setTimeout(GRACE_MS, undefined, { ref: false }).then(() => {
        child.stdout.destroy();
        child.stderr.destroy();
      }),
    );
    child.on("close", (status, signal) => {
      if (!this.closing) this.ending = signal ? `was ended by ${signal}` : `exited with status ${status}`;
      this.onclose?.();
    });
    await once(child, "spawn");
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.child?.stdin.write(serializeMessage(message));
  }

  close(): Promise<void> {
    this.closing ??= this.end();
    return this.closing;
  }

  private async end(): Promise<void> {
    const { child } = this;
    if (child?.pid !== undefined && this.ending === undefined) {
      const closed = new Promise((resolve) => child.once("close", resolve));
      const wait = (): Promise<unknown> => Promise.race([closed, setTimeout(GRACE_MS, undefined, { ref: false })]);
      child.stdin.end();
      await wait();
      this.signal("SIGTERM");
      await wait();
    }
    this.kill();
    process.off("exit", this.kill);
    child?.stdout.destroy();
    child?.stderr.destroy();
  }

  private read(buffer: ReadBuffer, chunk: Buffer): void {
    try {
      buffer.append(chunk);
    } catch (error) {
      this.ending = `sent a message that is too large (${messageOf(error)})`;
      this.kill();
      this.onclose?.();
    }
    for (;;) {
      try {
        const message = buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        this.hasStrayOutput = true;
      }
    }
  }

  private signal(signal: NodeJS.Signals): void {
    const { pid, exitCode } = this.child ?? {};
    if (pid === undefined) return;
    try {
      if (!IS_WINDOWS) process.kill(-pid, signal);
      else if (exitCode === null) spawnSync("taskkill", ["/pid", `${pid}`, "/t", "/f"], { windowsHide: true });
    } catch {
      // Every process of the group has ended.
    }
  }
}
