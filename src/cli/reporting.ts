import { type Command, InvalidArgumentError, Option } from "commander";
import { SEVERITIES, type Severity } from "../core/apis/adapter";
import { clientOutcomes } from "../core/diagnose/clients/outcomes";
import { tallyOf } from "../core/diagnose/repeat";
import { loadKnownErrors } from "../core/errors/match";
import type { Exchange } from "../core/exchange/model";
import { Reparse } from "../core/exchange/reparse";
import { describeSkip, Inspection } from "../core/inspection";
import { createParser } from "../core/parsers";
import { describeUnchecked, promptFilterOf, reportedFindings } from "../core/report/findings";
import { exchangeJson, traceJson } from "../core/report/json";
import { junitXml, type TestCase, type TestSuite } from "../core/report/junit";
import { markdownOmissions, markdownReport } from "../core/report/markdown";
import { matchesRule, RULES } from "../core/rules/findings";
import { suggestedParsers } from "../core/rules/leaks";
import type { Finding } from "../core/rules/rule";
import { describeCancellation, uncheckedOf } from "../core/rules/unchecked";
import type { StoreOptions } from "../core/store/store";
import type { ExchangeSummary } from "../core/store/summary";
import { UserError } from "../core/util/errors";
import { Sandbox } from "../node/clients/sandbox";
import { closingLines, exchangeReport } from "./human-report";
import { positiveInteger } from "./input";
import { type ParserFlags, readParserFiles, withParserFlags } from "./parser-flags";
import { EXIT, paint, print, printFailure, raiseExitStatus, write } from "./terminal";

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
  const rules = [
    ...RULES,
    ...loadKnownErrors()
      .map(({ rule = "" }) => ({ id: rule }))
      .filter(({ id }) => id),
  ];
  const unknown = patterns.find((pattern) => !rules.some((rule) => matchesRule(pattern, rule)));
  if (unknown !== undefined) throw new InvalidArgumentError(`There is no rule ${JSON.stringify(unknown)}.`);
  return [...earlier, ...patterns];
}

/** An exchange's part of a report. Its text lacks the title, which needs the count of all exchanges. */
interface RenderedExchange {
  testCase: Omit<TestCase, "name">;
  isUnread: boolean;
  fails: boolean;
  text: string;
}

/** Prints inspections as the flags ask, and sets the exit status. */
export class Reporter {
  private readonly suites: TestSuite[] = [];
  private readonly sandbox = new Sandbox(new URL("clients.cjs", import.meta.url));

  /** Exchanges that left memory before their turn came, so that they need not be read again. */
  private readonly rendered = new WeakMap<ExchangeSummary, Promise<RenderedExchange>>();

  private constructor(
    private readonly flags: ReportFlags,
    readonly inspectionOptions: StoreOptions,
  ) {}

  /** Starts an inspection that will be reported as a whole. */
  createInspection(request?: string): Inspection {
    const onEvict: StoreOptions["onEvict"] = (exchange, summary) => this.rendered.set(summary, this.render(exchange));
    // Markdown quotes the request, and clients are slow: either would pile up.
    const isCheap = this.flags.format !== "markdown" && !this.flags.clients;
    return new Inspection({ ...this.inspectionOptions, request, onEvict: isCheap ? onEvict : undefined });
  }

  /** Refuses bad flags before any work is done. */
  static async from(flags: ReportFlags): Promise<Reporter> {
    const files = await readParserFiles(flags);
    if (flags.clients && flags.format !== "text" && flags.format !== "json")
      throw new UserError("--clients is shown only as text or JSON.");

    createParser({ reasoning: flags.reasoningParser, tool: flags.toolParser }, files, () => {});
    return new Reporter(flags, { ...files, contextLength: flags.contextLength });
  }

  /** Prints the first `count` exchanges, from `first` on. */
  async report(file: string, inspection: Inspection, first = 0, count = inspection.store.count): Promise<void> {
    const { format, mute: muted, omitPrompt: omitsPrompt, repeat = 1 } = this.flags;
    const { failure: error, store } = inspection;
    const tally = repeat > 1 ? tallyOf(store.summaries().slice(0, count), muted) : undefined;
    const cases: TestCase[] = [];
    if (format === "json") {
      const head = JSON.stringify(traceJson(file, inspection, count, tally));
      write(count > 0 ? `${head.slice(0, -1)},"exchanges":[` : `${head}\n`);
    }
    for (let number = 1; number <= count; number++) {
      const id = first + number - 1;
      const title = count > 1 ? `${file} (${number} of ${count})` : file;
      const early = store.peek(id) ? undefined : this.rendered.get(store.summary(id));
      const { testCase, isUnread, fails, text } = await (early ?? this.render(await store.get(id)));
      if (isUnread) raiseExitStatus(EXIT.failed);
      if (fails) raiseExitStatus(EXIT.findings);
      if (format === "junit") cases.push({ name: `exchange ${number}`, ...testCase });
      else if (format === "json") write(text + (number === count ? "]}\n" : ","));
      else if (format === "text") print(`${paint("bold", title)}  ${text}`);
      else print(await markdownReport(title, await store.get(id), { muted, omitsPrompt }));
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

  private async render(exchange: Exchange): Promise<RenderedExchange> {
    const { format, mute: muted, omitPrompt: omitsPrompt } = this.flags;
    const findings = reportedFindings(exchange, { muted, omitsPrompt });
    return {
      testCase: this.testCase(findings, exchange),
      isUnread: uncheckedOf(exchange).some(({ isUnread }) => isUnread),
      fails: findings.some((finding) => this.fails(finding)),
      text: format === "text" || format === "json" ? await this.renderText(exchange) : "",
    };
  }

  private async renderText(exchange: Exchange): Promise<string> {
    const {
      format,
      mute: muted,
      omitPrompt,
      clients,
      reasoningParser: reasoning,
      toolParser: tool,
      start,
    } = this.flags;
    const choice = (reasoning ?? tool) === undefined ? suggestedParsers(exchange) : { reasoning, tool, start };
    const extras = {
      muted,
      omitsPrompt: omitPrompt,
      parsed: choice && (await new Reparse(exchange, choice).catchUp()).output.choices,
      clients: clients ? await clientOutcomes(exchange, this.sandbox) : undefined,
    };
    for (const outcome of omitPrompt ? (extras.clients?.outcomes ?? []) : []) {
      const filter = promptFilterOf(exchange);
      if (!outcome.error) continue;
      outcome.summary = filter.filterText(outcome.summary);
      outcome.error.message = filter.filterText(outcome.error.message);
    }
    return format === "json" ? JSON.stringify(exchangeJson(exchange, extras)) : exchangeReport(exchange, extras);
  }

  private testCase(findings: readonly Finding[], exchange: Exchange): Omit<TestCase, "name"> {
    const failing = new Set(findings.filter((finding) => this.fails(finding)).map(({ rule }) => rule.id));
    const unchecked = uncheckedOf(exchange);
    const details = [
      ...findings.map(({ severity, rule, event, message }) => `${severity} ${rule.id} at event ${event}: ${message}`),
      ...unchecked.map((item) => `unchecked: ${describeUnchecked(item)}`),
    ].join("\n");
    const unread = unchecked.find(({ isUnread }) => isUnread);
    const cancellation = describeCancellation(exchange);
    if (unread) return { outcome: "error", message: describeUnchecked(unread), details };
    if (failing.size > 0) return { outcome: "failure", message: [...failing].join(", "), details };
    return { outcome: cancellation ? "skipped" : "passed", message: cancellation, details };
  }
}
