import { writeFile } from "node:fs/promises";
import { type Command, Option } from "commander";
import { escapeLine } from "../core/report/markup";
import type { PlacedFinding, ToolsFile } from "../core/schema/file";
import { type SchemaTarget, TARGETS } from "../core/schema/targets";
import { tally } from "../core/schema/wording";
import { decodeFile, decodeUtf8, encodingOf } from "../core/util/bytes";
import { Column } from "../core/util/column";
import { describeError, UserError } from "../core/util/errors";
import { openInput } from "./input";
import { EXIT, paint, print, printFailure, printJson, raiseExitStatus, SEVERITY_STYLES } from "./terminal";

interface SchemaFlags {
  target: SchemaTarget;
  fix?: boolean;
  makeStrict?: boolean;
  json?: boolean;
}

type LocatedFinding = PlacedFinding & { line: number; column: number };

interface Outcome {
  tools: number;
  /** Whether the file was rewritten. */
  fixed: boolean;
  findings: LocatedFinding[];
}

export function registerSchema(program: Command): void {
  const target = new Option("--target <target>", "where the tools will be sent").choices(TARGETS).default("generic");
  const makeStrict = new Option("--make-strict", "rewrite each file for OpenAI's strict mode");
  program
    .command("schema")
    .description("lint tool definitions")
    .argument("<file...>", "tools or requests in JSON, JSON with comments or YAML; - is standard input")
    .addOption(target)
    .option("--fix", "apply the safe fixes to each file")
    .addOption(makeStrict.implies({ target: "openai-strict" }))
    .option("--json", "print one JSON object a line")
    .action(async (files: string[], flags: SchemaFlags) => {
      for (const file of files) {
        try {
          report(file, await lintFile(file, flags), flags);
        } catch (error) {
          if (flags.json) printJson({ file, error: describeError(error) });
          else printFailure(`${file}: ${describeError(error)}`);
          raiseExitStatus(EXIT.failed);
        }
      }
    });
}

async function lintFile(file: string, { target, fix, makeStrict }: SchemaFlags): Promise<Outcome> {
  if (file === "-" && (fix || makeStrict)) throw new UserError("Standard input cannot be rewritten: name a file.");
  const { ToolsFile } = await import("../core/schema/file");
  const source = await openInput(file);
  const bytes = await source.read(0, source.size);
  const original = new ToolsFile(decodeFile(bytes, "The file"), file);
  if (original.problem?.rule.id === "schema/no-tools") {
    throw new UserError(`${original.problem.message} ${original.problem.rule.reason}`);
  }
  let tools = original;
  if (makeStrict) tools = tools.applyChange(tools.makeStrict());
  if (fix) tools = tools.applyChange(tools.fixAll(target));
  const fixed = tools !== original;
  if (fixed) await writeFile(file, encodeLike(bytes, tools.text));
  return { tools: tools.toolSet.tools.length, fixed, findings: locate(tools, target) };
}

/** Encodes text as the original file was, with the same byte order mark. */
function encodeLike(original: Uint8Array, text: string): Buffer {
  const encoding = encodingOf(original);
  if (encoding === "utf-8")
    return Buffer.from(decodeUtf8(original.subarray(0, 3)) === "\ufeff" ? `\ufeff${text}` : text);
  const littleEndian = Buffer.from(`\ufeff${text}`, "utf16le");
  return encoding === "utf-16le" ? littleEndian : littleEndian.swap16();
}

function locate(tools: ToolsFile, target: SchemaTarget): LocatedFinding[] {
  const lineStarts = new Column(Uint32Array);
  lineStarts.push(0);
  for (const { index, 0: lineBreak } of tools.text.matchAll(/\r\n?|\n/g)) lineStarts.push(index + lineBreak.length);
  return tools.findings(target).map((finding) => {
    const line = lineStarts.countUpTo(finding.start);
    return { ...finding, line, column: finding.start - lineStarts.get(line - 1) + 1 };
  });
}

function report(file: string, outcome: Outcome, { json, target }: SchemaFlags): void {
  const { findings } = outcome;
  if (json) printJson({ file, target, ...outcome, findings: findings.map(jsonFinding) });
  else print([...findingLines(file, findings), summary(file, outcome, target)].join("\n"));
  raiseExitStatus(findings.some(({ severity }) => severity === "error") ? EXIT.findings : EXIT.clean);
}

function jsonFinding({ rule, severity, message, line, column, tool, fix }: LocatedFinding): object {
  const quickFix = fix && { title: fix.title, safe: fix.safe };
  return { rule: rule.id, severity, message, line, column, tool: tool?.name, fix: quickFix, docs: rule.docs };
}

/** Each rule's reason is given once, under its first finding. */
function findingLines(file: string, findings: readonly LocatedFinding[]): string[] {
  const explained = new Set<unknown>();
  return findings.map(({ rule, severity, message, line, column }) => {
    const reason = explained.has(rule) ? "" : `\n  ${paint("gray", rule.reason)}\n  ${paint("gray", rule.docs)}`;
    explained.add(rule);
    const place = escapeLine(`${file}:${line}:${column}`);
    return `${place}: ${paint(SEVERITY_STYLES[severity], severity)}: ${escapeLine(message)} ${paint("gray", `[${rule.id}]`)}${reason}`;
  });
}

function summary(file: string, { tools, fixed, findings }: Outcome, target: SchemaTarget): string {
  const fixable = findings.filter(({ fix }) => fix?.safe).length;
  const hint = fixable > 0 ? ` --fix mends ${fixable}.` : "";
  return `${paint("bold", file)}: ${fixed ? "rewritten; " : ""}${tally(findings, tools, target)}.${hint}`;
}
