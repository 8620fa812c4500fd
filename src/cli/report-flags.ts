import { type Command, InvalidArgumentError, Option } from "commander";
import type { Severity } from "../core/apis/adapter";
import { SEVERITIES } from "../core/apis/adapter";
import { KNOWN_ERRORS } from "../core/errors/match";
import { matchesRule, RULES } from "../core/rules/findings";
import { positiveInteger } from "./input";
import type { ParserFlags } from "./parser-flags";
import { withParserFlags } from "./parser-flags";

export const FORMATS = ["text", "json", "markdown", "junit"] as const;

export interface ReportFlags extends ParserFlags {
  format: (typeof FORMATS)[number] | "html";
  failOn: Severity | "never";
  mute?: string[];
  omitPrompt?: boolean;
  contextLength?: number;
  all?: boolean;
  clients?: boolean;
  repeat?: number;
}

/** The flags that say how a trace is judged, and what of it is shown. */
export function withAnalysisFlags(command: Command): Command {
  return withParserFlags(command)
    .option("--context-length <tokens>", "the model's context length, used to check finish_reason", positiveInteger)
    .option("--mute <rules>", "rule ids or families such as usage/*, separated by commas", addRules)
    .option("--omit-prompt", "leave the text of the prompt out");
}

/** The flags of every command that prints a report. */
export function withReportFlags(command: Command): Command {
  return withAnalysisFlags(command)
    .addOption(
      new Option("--fail-on <severity>", "the lowest severity that gives exit status 1")
        .choices([...SEVERITIES, "never"])
        .default("error"),
    )
    .addOption(
      new Option("--format <format>", "markdown is a bug report, and html a page with the panel in it")
        .choices([...FORMATS, "html"])
        .default("text"),
    )
    .addOption(new Option("--json", "the same as --format json: one object per line").implies({ format: "json" }))
    .option("--all", "show every exchange of a run in full, not only those with findings");
}

export function addRules(text: string, earlier: string[] = []): string[] {
  const patterns = text.split(",").map((pattern) => pattern.trim());
  const rules = [...RULES, ...KNOWN_ERRORS.map(({ rule = "" }) => ({ id: rule })).filter(({ id }) => id)];
  const unknown = patterns.find((pattern) => !rules.some((rule) => matchesRule(pattern, rule)));
  if (unknown !== undefined) throw new InvalidArgumentError(`There is no rule ${JSON.stringify(unknown)}.`);
  return [...earlier, ...patterns];
}
