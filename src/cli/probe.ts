import { type Command, InvalidArgumentError, Option } from "commander";
import { rulesOf } from "../core/diagnose/faults";
import type { Status } from "../core/diagnose/probe/check";
import { probeJunit, probeMarkdown } from "../core/diagnose/probe/export";
import { PROBE_PLAN, REQUEST_COUNT, TIMEOUT_SECONDS } from "../core/diagnose/probe/plan";
import type { CheckResult, ProbeReport } from "../core/diagnose/probe/probe";
import { createParser } from "../core/parsers";
import { escapeControlChars } from "../core/report/markup";
import { matchesRule } from "../core/rules/findings";
import { type ConnectionFlags, URL_HELP, withConnection, withConnectionFlags } from "./connection";
import { positiveInteger } from "./input";
import { readParserFiles } from "./parser-flags";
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
  only?: string[];
  toolParser?: string;
  formats?: string;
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
    .description(`check an endpoint with ${REQUEST_COUNT} small requests, and check its chat template`)
    .requiredOption("--url <base>", URL_HELP)
    .requiredOption("--model <name>", "the model to ask for");
  withConnectionFlags(command, false)
    .option("--only <checks>", "the checks to run, separated by commas, such as template/*", readChecks)
    .option("--tool-parser <name>", "the tool parser that the server runs, to check that it fits the template")
    .option("--formats <file>", "descriptions of your own formats")
    .option("--timeout <seconds>", "how long each request may take", positiveInteger, TIMEOUT_SECONDS)
    .option("--mute <rules>", "rules that fail no check, separated by commas", addRules)
    .addOption(new Option("--format <format>", "how to print the results").choices(FORMATS).default("text"))
    .addOption(new Option("--json", "the same as --format json").implies({ format: "json" }))
    .action(runProbe);
}

function readChecks(text: string): string[] {
  const patterns = text.split(",").map((pattern) => pattern.trim());
  const unknown = patterns.find((pattern) => !PROBE_PLAN.some((check) => matchesRule(pattern, check)));
  if (unknown !== undefined) throw new InvalidArgumentError(`There is no check ${JSON.stringify(unknown)}.`);
  return patterns;
}

async function runProbe(flags: ProbeFlags): Promise<void> {
  const { model, format, only, toolParser, mute: muted, timeout: timeoutSeconds } = flags;
  const { probe } = await import("../core/diagnose/probe/probe");
  const { formats } = await readParserFiles(flags);
  // An unknown parser is refused before anything is sent.
  createParser({ tool: toolParser }, { formats }, () => {});
  // The rows of the text form are its progress. The others print nothing until the end.
  const onResult = (result: CheckResult): void => {
    if (format === "text") print(resultLines(result));
    else if (process.stderr.isTTY) printStatus(`${result.status.padEnd(STATUS_WIDTH)} ${result.id}`);
  };
  const report = await withConnection(flags, JSON.stringify({ model }), (connection) => {
    if (format === "text" || process.stderr.isTTY)
      printStatus(only ? "Ctrl+C stops the probe.\n" : `Sending ${REQUEST_COUNT} requests. Ctrl+C stops the probe.\n`);
    return probe(connection, { model, muted, timeoutSeconds, only, toolParser, formats, onResult });
  });
  PRINTERS[format](report);
  if (report.error !== undefined) printFailure(report.error);
  raiseExitStatus(report.counts.fail > 0 ? EXIT.findings : EXIT.clean);
}

function resultLines({ id, title, status, explanation, findings, format }: CheckResult): string {
  const line = `${paint(STYLES[status], status.padEnd(STATUS_WIDTH))} ${id}  ${paint("gray", title)}`;
  // What a template leaves out on purpose passes, and is worth knowing.
  if (status === "pass" && !format && !findings.some(({ severity }) => severity === "info")) return line;
  const rules = status === "fail" && findings.length > 0 ? ` (${rulesOf(findings).join(", ")})` : "";
  const details = format
    ? [...explanation.split("\n"), ...(format.draft ? [JSON.stringify(format.draft.formats)] : [])]
    : [explanation.replace(/\s+/g, " ") + rules];
  return [line, ...details.map((detail) => `${" ".repeat(STATUS_WIDTH)} ${escapeControlChars(detail)}`)].join("\n");
}
