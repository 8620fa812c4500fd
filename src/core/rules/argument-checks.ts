import type { Call } from "../exchange/call";
import type { Exchange } from "../exchange/exchange";
import { ArgumentCheck } from "../schema/arguments";
import type { ToolDefinition } from "../shapes/tools";
import { memoised } from "../util/memo";

const checkOf = memoised(
  (_: Call, tool: ToolDefinition) => [tool],
  (call, tool) => new ArgumentCheck(tool.parameters, call.args.text),
);

export function toolOf({ name }: Call, { tools }: Exchange): ToolDefinition | undefined {
  return tools.find((tool) => tool.name === name);
}

/** A call's arguments so far against its tool's schema. The rules and the panel share one pass over the text. */
export function argumentCheckOf(call: Call, exchange: Exchange): ArgumentCheck | undefined {
  const tool = toolOf(call, exchange);
  return tool?.parameters && call.takesJson ? checkOf(call, tool).update() : undefined;
}
