import { existsSync } from "node:fs";
import type { Command } from "commander";
import { Inspection } from "../core/inspection";
import { openInput, readInput, readRequestInput } from "./input";
import { Reporter, type ReportFlags, withReportFlags } from "./reporting";

interface InspectFlags extends ReportFlags {
  request?: string;
}

export function registerInspect(program: Command): void {
  const command = program
    .command("inspect")
    .description("assemble and check traces")
    .argument("<file...>", "traces; - is standard input")
    .option("--request <file>", "the request body (default: NAME.request.json beside each trace)");
  withReportFlags(command).action(async (files: string[], flags: InspectFlags) => {
    const reporter = new Reporter(flags);
    const request = flags.request === undefined ? undefined : await readRequestInput(flags.request);
    for (const file of files) reporter.report(file, await inspectFile(file, request, flags.contextLength));
  });
}

async function inspectFile(file: string, request?: string, contextLength?: number): Promise<Inspection> {
  const inspection = new Inspection({ request, contextLength });
  await inspection.loadFile({
    name: file,
    open: () => openInput(file),
    readNeighbour: async (name) => (existsSync(name) ? readInput(name) : undefined),
  });
  return inspection;
}
