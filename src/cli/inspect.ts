import { existsSync } from "node:fs";
import type { Command } from "commander";
import { Inspection } from "../core/inspection";
import { requestFileName } from "../core/trace/request-file";
import { messageOf } from "../core/util/errors";
import { openInput, readRequestInput } from "./input";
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

async function inspectFile(file: string, givenRequest?: string, contextLength?: number): Promise<Inspection> {
  const beside = requestFileName(file);
  let request = givenRequest;
  let requestProblem: string | undefined;
  try {
    if (beside && existsSync(beside)) request ??= await readRequestInput(beside);
  } catch (error) {
    requestProblem = messageOf(error);
  }
  const inspection = new Inspection({ request, contextLength });
  if (requestProblem) inspection.skip(0, requestProblem);
  try {
    await inspection.load(await openInput(file));
  } catch (error) {
    inspection.error = messageOf(error);
  }
  return inspection;
}
