import type { Target } from "../targets";
import type { Path } from "../types";
import type { SchemaNode } from "./node";
import type { Tool } from "./tool";

type SchemaSeverity = "error" | "warning";

export interface Fix {
  title: string;
  /** A safe fix keeps what the author declared: the tool's handler gets no argument that it could not get before. */
  safe: boolean;
  /** Changes the parsed document in place. */
  apply(): void;
}

/** What a rule saw. Its declaration supplies the rest of the finding. */
export interface Report {
  /** From the top of the document. */
  path: Path;
  message: string;
  fix?: Fix;
  tool?: Tool;
  /** The object that the fix rewrites. It takes one fix at a time. */
  subject?: object;
}

export type Reports = Report | readonly (Report | false)[] | false | undefined;

export interface SchemaRule {
  id: string;
  /** An error is rejected or invalid; a warning is silently ignored or risky. */
  severity: SchemaSeverity;
  severityOn?: Partial<Record<Target, SchemaSeverity>>;
  /** Every target, if left out. */
  targets?: readonly Target[];
  /** Why it matters. */
  reason: string;
  /** What its quick fixes do, for the docs. */
  fixes?: string;
  /** The outside page that the rule rests on. */
  docs: string;
  checkList?(tools: readonly Tool[]): Iterable<Report>;
  /** This and `checkNode` get the target as it is for that tool. */
  checkTool?(tool: Tool, target: Target): Reports;
  checkNode?(node: SchemaNode, target: Target, tool: Tool): Reports;
}

export interface SchemaFinding extends Report {
  rule: SchemaRule;
  severity: SchemaSeverity;
}

export function listOf(reports: Reports): readonly Report[] {
  if (!reports) return [];
  return "path" in reports ? [reports] : reports.filter((report) => report !== false);
}

export function atRoot(check: NonNullable<SchemaRule["checkNode"]>): SchemaRule["checkNode"] {
  return (node, target, tool) => !node.parent && check(node, target, tool);
}

/** A report at one keyword of a schema. */
export function at(node: SchemaNode, keyword: string, message: string, fix?: Fix): Report {
  return { path: node.path(keyword), message, fix };
}

export function safeFix(title: string, apply: () => void): Fix {
  return { title, safe: true, apply };
}

/** A fix that changes what the schema means. It is offered, and never applied unasked. */
export function offer(title: string, apply: () => void): Fix {
  return { title, safe: false, apply };
}
