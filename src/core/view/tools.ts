import type { Exchange } from "../exchange/model";
import { ToolSet } from "../schema/lint";
import type { Target as SchemaTarget } from "../schema/targets";
import { clipped } from "../util/words";
import type { RequestView } from "./types";

const SHOWN_PROBLEMS = 20;

/** The tools that calls are checked against, each with what is wrong with its schema for a target. */
export function lintedTools({ request, tools }: Exchange, target: SchemaTarget): RequestView["tools"] {
  const toolSet = new ToolSet(request?.tools.length ? request.body : tools);
  const findings = toolSet.findings(target);
  return toolSet.tools.map((tool) => ({
    name: clipped(String(tool.definition.name ?? "(no name)"), 200),
    problems: findings
      .filter((finding) => finding.tool === tool)
      .slice(0, SHOWN_PROBLEMS)
      .map(({ severity, rule, message }) => ({ severity, rule: rule.id, message })),
  }));
}
