import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { connect, createServer } from "node:net";
import { delimiter, join } from "node:path";
import { setTimeout } from "node:timers/promises";

export const ROOT = join(import.meta.dirname, "..", "..");

/** A program that this machine cannot provide. */
export class Unavailable extends Error {}

export function which(...programs) {
  const endings = process.platform === "win32" ? [".exe", ".cmd", ".bat"] : [""];
  const folders = (process.env.PATH ?? "").split(delimiter);
  return programs
    .flatMap((program) => folders.flatMap((folder) => endings.map((ending) => join(folder, program + ending))))
    .find((path) => existsSync(path));
}

/** Returns whether it succeeded. */
export function run(program, args, options = {}) {
  return spawnSync(program, args, { cwd: ROOT, stdio: "inherit", ...options }).status === 0;
}

/** On Windows npm is a batch file, which only a shell can run. */
export function npm(...args) {
  return run("npm", args, { shell: process.platform === "win32" });
}

/** npm rewrites its own copy of the lock file on every install, so an older copy means that something has changed. */
export function installPackages() {
  const changed = (path) => statSync(join(ROOT, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changed("node_modules/.package-lock.json") >= changed("package-lock.json")) return;
  if (!npm("ci", "--include=dev")) process.exit(1);
}

/** Rejects if a wanted port is in use. */
export async function freePort(wanted = 0) {
  const server = createServer().listen(wanted, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Starts a server and waits until `readyUrl` answers. Returns the function that ends it, with any children. */
export async function startServer(program, args, readyUrl, env = {}) {
  const detached = process.platform !== "win32";
  const child = spawn(program, args, { detached, stdio: ["ignore", "pipe", "pipe"], env: { ...process.env, ...env } });
  let log = "";
  for (const output of [child.stdout, child.stderr]) output.on("data", (text) => (log = (log + text).slice(-4000)));
  const exited = once(child, "exit");
  const kill = () =>
    child.exitCode === null && child.signalCode === null && process.kill(detached ? -child.pid : child.pid);
  process.once("exit", kill);
  for (let tries = 0; !(await fetch(readyUrl).catch(() => undefined))?.ok; tries++) {
    if (child.exitCode !== null || tries === 600) {
      kill();
      throw new Error(`${program} did not start:\n${log}`);
    }
    await setTimeout(100);
  }
  return async () => {
    process.off("exit", kill);
    kill();
    await exited;
    // A child of the server may hold the port a moment longer.
    for (let tries = 0; tries < 100 && (await isListening(readyUrl)); tries++) await setTimeout(100);
  };
}

function isListening(url) {
  const { hostname, port } = new URL(url);
  return new Promise((resolve) => {
    const socket = connect(port, hostname).on("error", () => resolve(false));
    socket.on("connect", () => resolve(Boolean(socket.destroy())));
  });
}
