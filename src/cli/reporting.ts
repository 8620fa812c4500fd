import { type Command, InvalidArgumentError, Option } from "commander";
import { type ClientReport, clientOutcomes } from "../core/diagnose/clients/outcomes";
import { Sandbox } from "../core/diagnose/clients/sandbox";
import { tallyOf } from "../core/diagnose/repeat";
import type { Choice } from "../core/exchange/choice";
import type { Exchange } from "../core/exchange/exchange";
import { Reparse } from "../core/exchange/reparse";
import type { Inspection, InspectionOptions } from "../core/inspection";
import { createParser } from "../core/parsers";
import { jsonReport } from "../core/report/json";
import { junitXml, type TestCase, type TestSuite } from "../core/report/junit";
import { markdownReport } from "../core/report/markdown";
import { RULES } from "../core/rules/catalogue";
import { findingsOf, matchesRule } from "../core/rules/findings";
import { suggestedParsers } from "../core/rules/leaks";
import { type Finding, SEVERITIES, type Severity } from "../core/rules/rule";
import { UserError } from "../core/util/errors";
import { humanReport } from "./human-report";
import { positiveInteger } from "./input";
import { type ParserFlags, readParserFiles, withParserFlags } from "./parser-flags";
import { EXIT, print, printFailure, printJson, raiseExitStatus } from "./terminal";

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

  async report(file: string, inspection: Inspection): Promise<void> {
    const { format, mute: muted, omitPrompt, repeat = 1 } = this.flags;
    const { error, exchanges } = inspection;
    if (format === "junit") this.suites.push({ name: file, cases: this.testCases(inspection) });
    else if (format === "markdown") {
      for (const [at, exchange] of exchanges.entries()) {
        const title = exchanges.length > 1 ? `${file}, exchange ${at + 1}` : file;
        print(await markdownReport(title, exchange, { muted, omitsPrompt: omitPrompt }));
      }
    } else {
      const tally = repeat > 1 ? tallyOf(exchanges, muted) : undefined;
      const options = { muted, tally, parsed: await this.parse(exchanges), clients: await this.runClients(exchanges) };
      if (format === "json") printJson(jsonReport(file, inspection, options));
      else if (exchanges.length > 0) print(humanReport(file, inspection, options));
    }
    if (error !== undefined && format !== "json") printFailure(`${file}: ${error}`);
    const fails = exchanges.some((exchange) => findingsOf(exchange, muted).some((finding) => this.fails(finding)));
    raiseExitStatus(error !== undefined ? EXIT.failed : fails ? EXIT.findings : EXIT.clean);
  }

  end(): void {
    if (this.flags.format === "junit") print(junitXml(this.suites));
  }

  private fails({ severity }: Finding): boolean {
    const { failOn } = this.flags;
    return failOn !== "never" && SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(failOn);
  }

  private async parse(exchanges: readonly Exchange[]): Promise<Map<Exchange, Choice[]>> {
    const { reasoningParser: reasoning, toolParser: tool, start } = this.flags;
    const parsed = new Map<Exchange, Choice[]>();
    for (const exchange of exchanges) {
      const choice = (reasoning ?? tool) === undefined ? suggestedParsers(exchange) : { reasoning, tool, start };
      if (choice) parsed.set(exchange, (await new Reparse(exchange, choice).catchUp()).answer.choices);
    }
    return parsed;
  }

  private async runClients(exchanges: readonly Exchange[]): Promise<Map<Exchange, ClientReport>> {
    const reports = new Map<Exchange, ClientReport>();
    if (this.flags.clients) for (const each of exchanges) reports.set(each, await clientOutcomes(each, this.sandbox));
    return reports;
  }

  private testCases({ exchanges, error }: Inspection): TestCase[] {
    const cases = exchanges.map((exchange, at): TestCase => {
      const findings = findingsOf(exchange, this.flags.mute);
      const failing = new Set(findings.filter((finding) => this.fails(finding)).map(({ rule }) => rule.id));
      return {
        name: `exchange ${at + 1}`,
        outcome: failing.size > 0 ? "failure" : "passed",
        message: [...failing].join(", "),
        details: findings
          .map(({ severity, rule, event, message }) => `${severity} ${rule.id} at event ${event}: ${message}`)
          .join("\n"),
      };
    });
    return error === undefined ? cases : [...cases, { name: "reading", outcome: "error", message: error }];
  }
}
