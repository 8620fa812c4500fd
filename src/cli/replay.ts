import type { Command } from "commander";
import { describeSkip, Inspection } from "../core/inspection";
import { UserError } from "../core/util/errors";
import { pluralize } from "../core/util/words";
import { traceFile } from "./input";
import { portOption, printStatus, serveUntilStopped } from "./serving";
import { printFailure } from "./terminal";

export function registerReplay(program: Command): void {
  program
    .command("replay")
    .description("serve a trace's answers again, with no model")
    .argument("<file>", "a trace of any form; - is standard input")
    .addOption(portOption())
    .option("--pace", "wait between chunks as long as the server did")
    .action(replay);
}

async function replay(file: string, { port, pace }: { port: number; pace?: boolean }): Promise<void> {
  const { startReplay } = await import("../node/replay");
  const inspection = new Inspection();
  await inspection.loadFile(traceFile(file));
  const { failure: error, skipped } = inspection;
  const { store } = inspection;
  if (store.count === 0) throw new UserError(`${file}: ${error}`);
  if (error !== undefined) printFailure(`${file}: ${error}`);
  for (const skip of skipped) printStatus(describeSkip(skip));
  if (pace && store.summaries().every(({ timing }) => !timing))
    printStatus("This trace has no times, so there is no pace to keep.");
  const server = await startReplay(store, {
    port,
    keepsPace: pace,
    onServe: (index) => printStatus(`Serving exchange ${index + 1} of ${store.count}.`),
    onProblem: printFailure,
  });
  await serveUntilStopped(server, `Replaying ${pluralize(store.count, "exchange")} from ${file}.`);
}
