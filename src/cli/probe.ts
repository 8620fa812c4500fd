import { type Command, Option } from "commander";
import { rulesOf } from "../core/diagnose/faults";
import type { Status } from "../core/diagnose/probe/check";
import { probeJunit, probeMarkdown } from "../core/diagnose/probe/export";
import { type CheckResult, PROBE_PLAN, type ProbeReport, probe, TIMEOUT_SECONDS } from "../core/diagnose/probe/probe";
import { escapeControlChars } from "../core/report/markup";
import { type ConnectionFlags, URL_HELP, withConnection, withConnectionFlags } from "./connection";
import { positiveInteger } from "./input";
import { addRules, FORMATS } from "./report-flags";
import { printStatus } from "./serving";
import { EXIT, paint, print, printFailure, printJson, raiseExitStatus, type Style } from "./terminal";

const STATUS_WIDTH = "inconclusive".length;
const STYLES: Readonly<Record<Status, Style>> = {
  pass: "green",
  fail: "red",
  unsupported: "gray",
  inconclusive: "yellow",
};

interface ProbeFlags extends ConnectionFlags {
  model: string;
  format: (typeof FORMATS)[number];
  mute?: string[];
  timeout: number;
}

const PRINTERS: Readonly<Record<ProbeFlags["format"], (report: ProbeReport) => void>> = {
  text: ({ summary }) => print(`\n${paint("bold", summary)}`),
  json: printJson,
  markdown: (report) => print(probeMarkdown(report)),
  junit: (report) => print(probeJunit(report)),
};

export function registerProbe(program: Command): void {
  const command = program
    .command("probe")
    .description(`check an endpoint with ${PROBE_PLAN.length} small requests`)
    .requiredOption("--url <base>", URL_HELP)
    .requiredOption("--model <name>", "the model to ask for");
  withConnectionFlags(command, false)
    .option("--timeout <seconds>", "how long each request may take", positiveInteger, TIMEOUT_SECONDS)
    .option("--mute <rules>", "rules that fail no check, separated by commas", addRules)
    .addOption(new Option("--format <format>", "how to print the results").choices(FORMATS).default("text"))
    .addOption(new Option("--json", "the same as --format json").implies({ format: "json" }))
    .action(runProbe);
}

async function runProbe(flags: ProbeFlags): Promise<void> {
  const { model, format, mute: muted, timeout: timeoutSeconds } = flags;
  // The rows of the text form are its progress. The others print nothing until the end.
  const onResult = (result: CheckResult): void => {
    if (format === "text") print(resultLines(result));
    else if (process.stderr.isTTY) printStatus(`${result.status.padEnd(STATUS_WIDTH)} ${result.id}`);
  };
  const report = await withConnection(flags, JSON.stringify({ model }), (connection) => {
    if (format === "text" || process.stderr.isTTY)
      printStatus(`Sending ${PROBE_PLAN.length} requests. Ctrl+C stops.\n`);
    return probe(connection, { model, muted, timeoutSeconds, onResult });
  });
  PRINTERS[format](report);
  if (report.error !== undefined) printFailure(report.error);
  raiseExitStatus(report.counts.fail > 0 ? EXIT.findings : EXIT.clean);
}

function resultLines({ id, title, status, explanation, findings }: CheckResult): string {
  const line = `${paint(STYLES[status], status.padEnd(STATUS_WIDTH))} ${id}  ${paint("gray", title)}`;
  if (status === "pass") return line;
  const rules = status === "fail" && findings.length > 0 ? ` (${rulesOf(findings).join(", ")})` : "";
  return `${line}\n${" ".repeat(STATUS_WIDTH)} ${escapeControlChars(explanation.replace(/\s+/g, " "))}${rules}`;
}
