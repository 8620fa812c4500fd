import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { onTestFinished } from "vitest";

const CLI = join(import.meta.dirname, "../../dist/cli.js");

/** Starts the built command line, with no environment but `env`. `ended` gives its exit status and output. */
export function start(args, { env = {}, input = "" } = {}) {
  const child = spawn(process.execPath, [CLI, ...args], { env });
  onTestFinished(() => child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  for (const name of Object.keys(output)) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  child.stdin.end(input);
  return { child, output, ended: once(child, "close").then(([status]) => ({ status, ...output })) };
}

/** Starts `record` or `replay`, and waits for the base URL that it prints. */
export async function startServing(args, options) {
  const running = start(args, options);
  const printed = () => /OPENAI_BASE_URL=(\S+)/.exec(running.output.stderr)?.[1];
  const failed = running.ended.then(({ stderr }) => Promise.reject(new Error(stderr)));
  while (!printed()) await Promise.race([once(running.child.stderr, "data"), failed]);
  const stop = () => running.child.kill("SIGINT") && running.ended;
  return { ...running, url: printed(), stop };
}
