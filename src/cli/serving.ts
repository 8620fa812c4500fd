import { type Command, InvalidArgumentError, Option } from "commander";
import { escapeControlChars } from "../core/report/markup";
import type { LoopbackServer } from "../node/loopback";

export function withListenFlags(command: Command): Command {
  return command
    .addOption(new Option("--port <port>", "the port to listen on").argParser(port).default(0, "any free one"))
    .option(
      "--listen <address>",
      "listen on this address, such as 0.0.0.0 for a container (default: 127.0.0.1)",
      listenAddress,
    );
}

function listenAddress(text: string): string {
  if (/^[^:]*:\d+$/.test(text)) throw new InvalidArgumentError("Give only the address here, and the port with --port.");
  return text.replace(/^\[(.*)\]$/, "$1");
}

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError("It must be from 0 to 65535.");
  return Number(text);
}

/** On standard error, so that standard output holds only reports. */
export function printStatus(text: string): void {
  process.stderr.write(`${escapeControlChars(text)}\n`);
}

/** Says where to point the client, and serves until Ctrl+C or a `kill`. */
export async function serveUntilStopped(server: LoopbackServer, activity: string): Promise<void> {
  const stopped = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  const variables = Object.entries(server.environment).map(([name, value]) => `  ${name}=${value}\n`);
  printStatus(`${activity} Stop with Ctrl+C.\n\n${variables.join("")}`);
  await stopped;
  await server.close();
}
