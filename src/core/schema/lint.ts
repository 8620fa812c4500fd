import { nestsTooDeeply } from "../json/values";
import type { SchemaFinding, SchemaRule } from "./lint/rule";
import { findToolLists, type Tool } from "./lint/tool";
import { SCHEMA_RULES } from "./rules/all";
import { NO_TOOLS, TOO_DEEP, TOO_LARGE } from "./rules/file";
import { TARGETS, type Target } from "./targets";

export interface ToolRow {
  tool: Tool;
  findings: Record<Target, SchemaFinding[]>;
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

  /** In the order of the rules. */
  findings(target: Target): SchemaFinding[] {
    const findings = this.problem ? [this.problem] : [];
    for (const rule of SCHEMA_RULES) {
      for (const list of this.lists) {
        const tools = list.filter((tool) => rule.targets?.includes(tool.targetUnder(target)) ?? true);
        for (const report of rule.check?.(tools, target) ?? []) {
          findings.push({ ...report, rule, severity: rule.severityOn?.[target] ?? rule.severity });
        }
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
