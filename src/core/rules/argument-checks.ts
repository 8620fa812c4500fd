import type { ToolDefinition } from "../apis/tools";
import type { Call, Exchange } from "../exchange/model";
import type { DeltaTrack } from "../exchange/track";
import { ArgumentCheck, checkArguments, type ArgumentResult as Result } from "../schema/arguments";
import { memoize } from "../util/memo";
import { readArguments } from "./arguments-reading";
import { hasKnownStart } from "./completeness";

const checkOf = memoize(
  (_: Call, tool: ToolDefinition) => [tool],
  (call, tool) => new ArgumentCheck(tool.parameters, call.args.text),
);

export function toolOf({ name, namespace }: Call, { tools, loadedTools }: Exchange): ToolDefinition | undefined {
  const named = (loadedTools.length > 0 ? [...tools, ...loadedTools] : tools).filter((tool) => tool.name === name);
  return named.find((tool) => tool.namespace === namespace) ?? named[0];
}

/** Validates a call's arguments so far against its tool's schema. The rules and the panel share one pass. */
export function argumentCheckOf(call: Call, exchange: Exchange): ArgumentCheck | undefined {
  const tool = toolOf(call, exchange);
  return tool?.parameters && call.takesJson && hasKnownStart(call, exchange) ? checkOf(call, tool).update() : undefined;
}

/** A finished call against its tool's schema: its arguments, or the ones that were plainly meant. */
export function checkMeantArguments(call: Call, exchange: Exchange): Result | undefined {
  const { kind, meant } = readArguments(call);
  const schema = toolOf(call, exchange)?.parameters;
  if (!schema || meant === undefined || kind === "empty" || kind === "incomplete") return undefined;
  return kind === "sound" ? argumentCheckOf(call, exchange) : checkArguments(schema, meant);
}

/** Validates a finished text against the schema of the request's JSON format. */
export const checkContent: (content: DeltaTrack, schema: unknown, start: number) => Result = memoize(
  (_: DeltaTrack, schema: unknown, start: number) => [schema, start],
  (content: DeltaTrack, schema: unknown, start: number) => checkArguments(schema, content.text.slice(start)),
);
