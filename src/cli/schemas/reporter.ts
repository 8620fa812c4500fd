import { version } from "../../../package.json";
import { junitXml } from "../../core/report/junit";
import { escapeLine } from "../../core/report/markup";
import {
  type CheckedSource,
  failsOn,
  type LocatedFinding,
  type SchemaSource,
  schemaSarif,
  schemaSourceJson,
  schemaTestSuite,
} from "../../core/report/schemas";
import { matchesRule } from "../../core/rules/findings";
import { findSourceHint } from "../../core/schema/lint/hints";
import { describePlace, describeTools, formatList, tally } from "../../core/schema/wording";
import { pluralize } from "../../core/util/words";
import type { SchemaFlags } from "../schema";
import { EXIT, paint, print, printFailure, printJson, raiseExitStatus, SEVERITY_STYLES } from "../terminal";

/** Prints each source as the flags ask, and sets the exit status. */
export class SchemaReporter {
  /** JUnit and SARIF are one document for all sources. */
  private readonly sources: SchemaSource[] = [];

  constructor(private readonly flags: SchemaFlags) {}

  add(source: SchemaSource): void {
    const { format, failOn, mute = [] } = this.flags;
    let muted = 0;
    if ("findings" in source) {
      const all = source.findings;
      source.findings = all.filter(({ rule }) => !mute.some((pattern) => matchesRule(pattern, rule)));
      muted = all.length - source.findings.length;
      raiseExitStatus(source.findings.some((finding) => failsOn(failOn, finding)) ? EXIT.findings : EXIT.clean);
    }
    if (source.error !== undefined) raiseExitStatus(EXIT.failed);
    if (format === "json") printJson(schemaSourceJson(source));
    else if (format !== "text") this.sources.push(source);
    else if ("findings" in source) print([...findingLines(source), summarize(source, muted, this.flags)].join("\n"));
    if (source.error === undefined || format === "json") return;
    const stderr = "stderr" in source ? source.stderr : undefined;
    printFailure(`${source.file}: ${source.error}${stderr ? " The end of its standard error:" : ""}`);
    for (const line of stderr?.split("\n") ?? []) process.stderr.write(`  ${escapeLine(line)}\n`);
  }

  end(): void {
    const { format, failOn } = this.flags;
    if (format === "junit") print(junitXml(this.sources.map((source) => schemaTestSuite(source, failOn))));
    if (format === "sarif") printJson(schemaSarif(this.sources, version));
  }
}

function describeLocation({ file, kind }: CheckedSource, finding: LocatedFinding): string {
  if (kind === "file") return `${file}:${finding.line}:${finding.column}`;
  return `${kind === "trace" ? `${file.replace(/#\d+$/, "")}#${finding.exchange}: ` : ""}${describePlace(finding)}`;
}

/** Each reason and each hint is given once, under its first finding. Of a rule's notes only the first is printed. */
function findingLines(source: CheckedSource): string[] {
  const said = new Set<unknown>();
  const isNew = (text: unknown): boolean => said.size < said.add(text).size;
  const notes = source.findings.filter(({ severity }) => severity === "info");
  return source.findings.flatMap((finding) => {
    const { rule, severity, message, reason = rule.reason } = finding;
    if (severity === "info" && !isNew(rule)) return [];
    const more = severity === "info" ? notes.filter((note) => note.rule === rule).length - 1 : 0;
    const hint = findSourceHint(finding);
    return [
      `${escapeLine(describeLocation(source, finding))}: ${paint(SEVERITY_STYLES[severity], severity)}: ${escapeLine(message)} ${paint("gray", `[${rule.id}]`)}`,
      ...(hint && isNew(hint) ? [`  ${hint}`] : []),
      ...(isNew(reason) ? [`  ${paint("gray", reason)}`, `  ${paint("gray", rule.docs)}`] : []),
      ...(more > 0 ? [`  ${paint("gray", `This rule has ${pluralize(more, "more note")}, which --json lists.`)}`] : []),
    ];
  });
}

function summarize(source: CheckedSource, muted: number, { makeStrict }: SchemaFlags): string {
  const { file, kind, tools, targets, targetReason, fixed, findings } = source;
  const fixable = kind === "file" ? findings.filter(({ fix }) => fix?.safe).length : 0;
  const notStrict = new Set(
    findings.filter(({ severity, tool }) => severity === "error" && tool).map(({ tool }) => tool),
  ).size;
  return [
    `${paint("bold", file)}: ${fixed ? "rewritten; " : ""}${tally(findings, describeTools(tools), formatList(targets, "and"))}.`,
    targetReason && escapeLine(targetReason),
    muted > 0 && `${pluralize(muted, "finding")} muted.`,
    fixable > 0 && `--fix fixes ${fixable}.`,
    makeStrict && kind === "file" && notStrict > 0 && `${pluralize(notStrict, "tool")} could not be made strict.`,
  ]
    .filter(Boolean)
    .join(" ");
}
