import { type Command, InvalidArgumentError, Option } from "commander";
import { clientOutcomes } from "../core/diagnose/clients/outcomes";
import { Sandbox } from "../core/diagnose/clients/sandbox";
import { tallyOf } from "../core/diagnose/repeat";
import type { Exchange } from "../core/exchange/exchange";
import { Reparse } from "../core/exchange/reparse";
import type { Inspection, InspectionOptions } from "../core/inspection";
import { describeSkip } from "../core/inspection";
import { createParser } from "../core/parsers";
import { describeUnchecked, promptFilterOf, reportedFindings } from "../core/report/findings";
import { exchangeJson, traceJson } from "../core/report/json";
import { junitXml, type TestCase, type TestSuite } from "../core/report/junit";
import { markdownOmissions, markdownReport } from "../core/report/markdown";
import { RULES } from "../core/rules/catalogue";
import { matchesRule } from "../core/rules/findings";
import { suggestedParsers } from "../core/rules/leaks";
import { type Finding, SEVERITIES, type Severity } from "../core/rules/rule";
import { describeCancellation, uncheckedOf } from "../core/rules/unchecked";
import { UserError } from "../core/util/errors";
import { closingLines, exchangeReport } from "./human-report";
import { positiveInteger } from "./input";
import { type ParserFlags, readParserFiles, withParserFlags } from "./parser-flags";
import { EXIT, print, printFailure, raiseExitStatus, write } from "./terminal";

export const FORMATS = ["text", "json", "markdown", "junit"] as const;

export interface ReportFlags extends ParserFlags {
  format: (typeof FORMATS)[number];
  failOn: Severity | "never";
  mute?: string[];
  omitPrompt?: boolean;
  contextLength?: number;
  clients?: boolean;
  repeat?: number;
}

/** The flags of every command that inspects an answer. */
export function withReportFlags(command: Command): Command {
  return withParserFlags(command)
    .option("--context-length <tokens>", "the model's context length, to judge finish_reason by", positiveInteger)
    .option("--mute <rules>", "rule ids or families such as usage/*, separated by commas", addRules)
    .addOption(
      new Option("--fail-on <severity>", "the least severity that gives exit status 1")
        .choices([...SEVERITIES, "never"])
        .default("error"),
    )
    .addOption(new Option("--format <format>", "markdown is a bug report").choices(FORMATS).default("text"))
    .addOption(new Option("--json", "the same as --format json: one object a line").implies({ format: "json" }))
    .option("--omit-prompt", "leave the prompt's words out of the report");
}

export function addRules(text: string, earlier: string[] = []): string[] {
  const patterns = text.split(",").map((pattern) => pattern.trim());
  const unknown = patterns.find((pattern) => !RULES.some((rule) => matchesRule(pattern, rule)));
  if (unknown !== undefined) throw new InvalidArgumentError(`There is no rule ${JSON.stringify(unknown)}.`);
  return [...earlier, ...patterns];
}

/** Prints inspections as the flags ask, and sets the exit status. */
export class Reporter {
  private readonly suites: TestSuite[] = [];
  private readonly sandbox = new Sandbox(new URL("clients.cjs", import.meta.url));

  private constructor(
    private readonly flags: ReportFlags,
    readonly inspectionOptions: InspectionOptions,
  ) {}

  /** Refuses bad flags before any work is done. */
  static async from(flags: ReportFlags): Promise<Reporter> {
    const files = await readParserFiles(flags);
    if (flags.clients && flags.format !== "text" && flags.format !== "json")
      throw new UserError("--clients is shown only as text or JSON.");

    createParser({ reasoning: flags.reasoningParser, tool: flags.toolParser }, files, () => {});
    return new Reporter(flags, { ...files, contextLength: flags.contextLength });
  }

  /** Prints each exchange as it goes, so that a large recording never has to be in memory. */
  async report(file: string, inspection: Inspection): Promise<void> {
    const { format, mute: muted, omitPrompt: omitsPrompt, repeat = 1 } = this.flags;
    const { failure: error, count } = inspection;
    const tally = repeat > 1 ? tallyOf(inspection.exchanges, muted) : undefined;
    const cases: TestCase[] = [];
    if (format === "json") {
      const head = JSON.stringify(traceJson(file, inspection, tally));
      write(count > 0 ? `${head.slice(0, -1)},"exchanges":[` : `${head}\n`);
    }
    let number = 0;
    for await (const exchange of inspection.all()) {
      const findings = reportedFindings(exchange, { muted, omitsPrompt });
      number++;
      if (uncheckedOf(exchange).some(({ isUnread }) => isUnread)) raiseExitStatus(EXIT.failed);
      if (findings.some((finding) => this.fails(finding))) raiseExitStatus(EXIT.findings);
      if (format === "junit") cases.push(this.testCase(`exchange ${number}`, findings, exchange));
      else await this.printExchange(count > 1 ? `${file} (${number} of ${count})` : file, exchange, number === count);
    }
    const details = inspection.skipped.map(describeSkip).join("\n");
    if (error || details) cases.push({ name: "reading", outcome: error ? "error" : "passed", message: error, details });
    if (format === "junit") this.suites.push({ name: file, cases });
    const omissions = format === "markdown" ? markdownOmissions(file, inspection) : undefined;
    if (omissions) print(omissions);
    if (format === "text" && count > 0) for (const line of closingLines(inspection, tally)) print(line);
    if (error === undefined) return;
    if (format === "json") raiseExitStatus(EXIT.failed);
    else printFailure(`${file}: ${error}`);
  }

  end(): void {
    if (this.flags.format === "junit") print(junitXml(this.suites));
  }

  private fails({ severity }: Finding): boolean {
    const { failOn } = this.flags;
    return failOn !== "never" && SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(failOn);
  }

  private async printExchange(title: string, exchange: Exchange, isLast: boolean): Promise<void> {
    const {
      format,
      mute: muted,
      omitPrompt,
      clients,
      reasoningParser: reasoning,
      toolParser: tool,
      start,
    } = this.flags;
    if (format === "markdown") {
      print(await markdownReport(title, exchange, { muted, omitsPrompt: omitPrompt }));
      return;
    }
    const choice = (reasoning ?? tool) === undefined ? suggestedParsers(exchange) : { reasoning, tool, start };
    const extras = {
      muted,
      omitsPrompt: omitPrompt,
      parsed: choice && (await new Reparse(exchange, choice).catchUp()).answer.choices,
      clients: clients ? await clientOutcomes(exchange, this.sandbox) : undefined,
    };
    for (const outcome of omitPrompt ? (extras.clients?.outcomes ?? []) : []) {
      const filter = promptFilterOf(exchange);
      if (!outcome.error) continue;
      outcome.summary = filter.filterText(outcome.summary);
      outcome.error.message = filter.filterText(outcome.error.message);
    }
    if (format === "json") write(JSON.stringify(exchangeJson(exchange, extras)) + (isLast ? "]}\n" : ","));
    else print(exchangeReport(title, exchange, extras));
  }

  private testCase(name: string, findings: readonly Finding[], exchange: Exchange): TestCase {
    const failing = new Set(findings.filter((finding) => this.fails(finding)).map(({ rule }) => rule.id));
    const unchecked = uncheckedOf(exchange);
    const details = [
      ...findings.map(({ severity, rule, event, message }) => `${severity} ${rule.id} at event ${event}: ${message}`),
      ...unchecked.map((item) => `unchecked: ${describeUnchecked(item)}`),
    ].join("\n");
    const unread = unchecked.find(({ isUnread }) => isUnread);
    const cancellation = describeCancellation(exchange);
    if (unread) return { name, outcome: "error", message: describeUnchecked(unread), details };
    if (failing.size > 0) return { name, outcome: "failure", message: [...failing].join(", "), details };
    return { name, outcome: cancellation ? "skipped" : "passed", message: cancellation, details };
  }
}
