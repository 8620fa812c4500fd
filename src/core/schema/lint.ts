import { nestsTooDeeply } from "../json/values";
import { listReports, type SchemaFinding, type SchemaReports, type SchemaRule } from "./lint/rule";
import { findToolLists, type Tool } from "./lint/tool";
import { CONTRADICTION_RULES } from "./rules/contradictions";
import { NO_TOOLS, SYNTAX, TOO_DEEP, TOO_LARGE } from "./rules/file";
import { PATTERN_RULES } from "./rules/patterns";
import { REFERENCE_RULES } from "./rules/references";
import { SERVER_RULES } from "./rules/servers";
import { STRICT_RULES } from "./rules/strict";
import { DEFINITION_RULES } from "./rules/tools";
import { VALIDITY_RULES } from "./rules/validity";
import { type SchemaTarget, TARGETS } from "./targets";

/** Fixes are applied in this order, so a schema is made valid before it is fitted to a target. */
export const SCHEMA_RULES: readonly SchemaRule[] = [
  SYNTAX,
  NO_TOOLS,
  TOO_LARGE,
  ...DEFINITION_RULES,
  ...VALIDITY_RULES,
  ...REFERENCE_RULES,
  ...CONTRADICTION_RULES,
  ...PATTERN_RULES,
  ...STRICT_RULES,
  ...SERVER_RULES,
];

export interface ToolRow {
  tool: Tool;
  findings: Record<SchemaTarget, SchemaFinding[]>;
}

function rulesFor(target: SchemaTarget): SchemaRule[] {
  return SCHEMA_RULES.filter(({ targets }) => targets?.includes(target) ?? true);
}

/** A finding about the document as a whole. */
export function documentFinding(rule: SchemaRule, message: string): SchemaFinding {
  return { rule, severity: rule.severity, path: [], message };
}

/** The tools of a parsed document: one tool, a list, a `tools/list` result or a whole request. */
export class ToolSet {
  readonly tools: readonly Tool[];
  /** Why nothing could be checked. */
  readonly problem: SchemaFinding | undefined;
  private readonly lists: readonly Tool[][] = [];

  constructor(document: unknown) {
    if (nestsTooDeeply(document)) this.problem = documentFinding(TOO_LARGE, TOO_DEEP);
    else this.lists = findToolLists(document);
    if (this.lists.length === 0) this.problem ??= documentFinding(NO_TOOLS, "There are no tool definitions here.");
    this.tools = this.lists.flat();
  }

  findings(target: SchemaTarget): SchemaFinding[] {
    const findings = this.problem ? [this.problem] : [];
    const add = (rule: SchemaRule, reports: SchemaReports, tool?: Tool, subject?: object): void => {
      if (!reports) return;
      const severity = rule.severityOn?.[target] ?? rule.severity;
      for (const report of listReports(reports)) findings.push({ tool, subject, ...report, rule, severity });
    };
    for (const list of this.lists) for (const rule of rulesFor(target)) add(rule, [...(rule.checkList?.(list) ?? [])]);
    for (const tool of this.tools) {
      const own = tool.targetUnder(target);
      for (const rule of rulesFor(own)) {
        add(rule, rule.checkTool?.(tool, own), tool, tool.definition);
        if (rule.checkNode)
          for (const node of tool.nodes) add(rule, rule.checkNode(node, own, tool), tool, node.schema);
      }
    }
    return findings;
  }

  /** Each tool against each target. */
  table(): ToolRow[] {
    const byTarget = TARGETS.map((target) => {
      const byTool = new Map(this.tools.map((tool): [unknown, SchemaFinding[]] => [tool, []]));
      for (const finding of this.findings(target)) byTool.get(finding.tool)?.push(finding);
      return [target, byTool] as const;
    });
    return this.tools.map((tool) => ({
      tool,
      findings: Object.fromEntries(
        byTarget.map(([target, byTool]) => [target, byTool.get(tool)]),
      ) as ToolRow["findings"],
    }));
  }
}
