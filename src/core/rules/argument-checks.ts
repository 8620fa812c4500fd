import type { Call } from "../exchange/call";
import type { Exchange } from "../exchange/exchange";
import type { ToolDefinition } from "../protocol/tools";
import { ArgumentCheck } from "../schema/arguments";

const checks = new WeakMap<Call, { tool: ToolDefinition; check: ArgumentCheck }>();

export function toolOf({ name }: Call, { tools }: Exchange): ToolDefinition | undefined {
  return tools.find((tool) => tool.name === name);
}

/** A call's arguments so far against its tool's schema. The rules and the panel share one pass over the text. */
export function argumentCheckOf(call: Call, exchange: Exchange): ArgumentCheck | undefined {
  const tool = toolOf(call, exchange);
  if (!tool?.parameters || !call.takesJson) return undefined;
  let known = checks.get(call);
  if (known?.tool !== tool) {
    known = { tool, check: new ArgumentCheck(tool.parameters, call.args.text) };
    checks.set(call, known);
  }
  return known.check.update();
}
