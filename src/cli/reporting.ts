import { type Command, InvalidArgumentError, Option } from "commander";
import { clientOutcomes } from "../core/diagnose/clients/outcomes";
import { Sandbox } from "../core/diagnose/clients/sandbox";
import { tallyOf } from "../core/diagnose/repeat";
import type { Exchange } from "../core/exchange/exchange";
import { Reparse } from "../core/exchange/reparse";
import type { Inspection, InspectionOptions } from "../core/inspection";
import { createParser } from "../core/parsers";
import { exchangeJson, traceJson } from "../core/report/json";
import { junitXml, type TestCase, type TestSuite } from "../core/report/junit";
import { markdownReport } from "../core/report/markdown";
import { RULES } from "../core/rules/catalogue";
import { findingsOf, matchesRule } from "../core/rules/findings";
import { suggestedParsers } from "../core/rules/leaks";
import { type Finding, SEVERITIES, type Severity } from "../core/rules/rule";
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
    .option("--omit-prompt", "leave the prompt's words out of a markdown report");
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
    const { format, mute: muted, repeat = 1 } = this.flags;
    const { error, count } = inspection;
    const tally = repeat > 1 ? tallyOf(inspection.exchanges, muted) : undefined;
    const cases: TestCase[] = [];
    if (format === "json") {
      const head = JSON.stringify(traceJson(file, inspection, tally));
      write(count > 0 ? `${head.slice(0, -1)},"exchanges":[` : `${head}\n`);
    }
    let number = 0;
    for await (const exchange of inspection.all()) {
      const findings = findingsOf(exchange, muted);
      number++;
      if (findings.some((finding) => this.fails(finding))) raiseExitStatus(EXIT.findings);
      if (format === "junit") cases.push(this.testCase(`exchange ${number}`, findings));
      else await this.printExchange(count > 1 ? `${file} (${number} of ${count})` : file, exchange, number === count);
    }
    if (format === "junit")
      this.suites.push({
        name: file,
        cases: error ? [...cases, { name: "reading", outcome: "error", message: error }] : cases,
      });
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
      parsed: choice && (await new Reparse(exchange, choice).catchUp()).answer.choices,
      clients: clients ? await clientOutcomes(exchange, this.sandbox) : undefined,
    };
    if (format === "json") write(JSON.stringify(exchangeJson(exchange, extras)) + (isLast ? "]}\n" : ","));
    else print(exchangeReport(title, exchange, extras));
  }

  private testCase(name: string, findings: readonly Finding[]): TestCase {
    const failing = new Set(findings.filter((finding) => this.fails(finding)).map(({ rule }) => rule.id));
    return {
      name,
      outcome: failing.size > 0 ? "failure" : "passed",
      message: [...failing].join(", "),
      details: findings
        .map(({ severity, rule, event, message }) => `${severity} ${rule.id} at event ${event}: ${message}`)
        .join("\n"),
    };
  }
}
