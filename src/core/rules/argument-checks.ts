import type { ToolDefinition } from "../apis/tools";
import type { Call, Exchange } from "../exchange/model";
import type { DeltaTrack } from "../exchange/track";
import { ArgumentCheck, checkArguments } from "../schema/arguments";
import { memoize } from "../util/memo";
import { readArguments } from "./arguments-reading";

const checkOf = memoize(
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

type Result = Pick<ArgumentCheck, "violations" | "unchecked">;

/** A finished call against its tool's schema: its arguments, or the ones that were plainly meant. */
export function checkMeantArguments(call: Call, exchange: Exchange): Result | undefined {
  const { kind, meant } = readArguments(call);
  const schema = toolOf(call, exchange)?.parameters;
  if (!schema || meant === undefined || kind === "empty" || kind === "incomplete") return undefined;
  return kind === "sound" ? argumentCheckOf(call, exchange) : checkArguments(schema, meant);
}

/** A finished text against the schema of the request's JSON format. */
export const checkContent: (content: DeltaTrack, schema: unknown) => Result = memoize(
  (_: DeltaTrack, schema: unknown) => [schema],
  (content: DeltaTrack, schema: unknown) => checkArguments(schema, content.text.toString()),
);
