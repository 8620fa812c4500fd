import type { Command } from "commander";
import type { Inspection } from "../core/inspection";
import { jsonReport, type ReportOptions } from "../core/report/json";
import { findingsOf } from "../core/rules/findings";
import { humanReport } from "./human-report";
import { positiveInteger } from "./input";
import { EXIT, print, printFailure, printJson, raiseExitStatus } from "./terminal";

export interface ReportFlags {
  json?: boolean;
  contextLength?: number;
}

/** The flags of every command that inspects an answer. */
export function withReportFlags(command: Command): Command {
  return command
    .option("--context-length <tokens>", "the model's context length, to judge finish_reason by", positiveInteger)
    .option("--json", "print one JSON object a line");
}

/** Prints inspections as the flags ask, and sets the exit status. */
export class Reporter {
  private readonly options: ReportOptions = {};

  constructor(private readonly flags: ReportFlags) {}

  report(file: string, inspection: Inspection): void {
    const { error, exchanges } = inspection;
    if (this.flags.json) printJson(jsonReport(file, inspection, this.options));
    else if (exchanges.length > 0) print(humanReport(file, inspection, this.options));
    if (error !== undefined && !this.flags.json) printFailure(`${file}: ${error}`);
    const hasErrors = exchanges.some((exchange) => findingsOf(exchange).some(({ severity }) => severity === "error"));
    raiseExitStatus(error !== undefined ? EXIT.failed : hasErrors ? EXIT.findings : EXIT.clean);
  }
}
