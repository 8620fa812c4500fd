import { type Command, InvalidArgumentError, Option } from "commander";
import type { Severity } from "../core/apis/adapter";
import { SEVERITIES } from "../core/apis/adapter";
import { isKnownRule } from "../core/rules/findings";
import type { SchemaTarget } from "../core/schema/targets";
import { TARGETS } from "../core/schema/targets";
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
  target?: SchemaTarget;
  all?: boolean;
  clients?: boolean;
  repeat?: number;
}

/** The flags that say how a trace is judged, and what of it is shown. */
export function withAnalysisFlags(command: Command): Command {
  return withParserFlags(command)
    .option("--context-length <tokens>", "the model's context length, used to check finish_reason", positiveInteger)
    .option("--mute <rules>", "rule ids or families such as usage/*, separated by commas", addRules)
    .addOption(
      new Option(
        "--target <target>",
        "check the request's tools for this server (default: the one that the trace shows)",
      ).choices(TARGETS),
    )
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
  const unknown = patterns.find((pattern) => !isKnownRule(pattern));
  if (unknown !== undefined) throw new InvalidArgumentError(`There is no rule ${JSON.stringify(unknown)}.`);
  return [...earlier, ...patterns];
}
