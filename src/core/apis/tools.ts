import { memoizeShared } from "../json/sharing-parser";
import type { JsonObject } from "../json/values";
import { asArray, asObject, asText, flatten } from "../json/values";

/** A tool that the client runs, whichever API's shape it was written in. */
export interface ToolDefinition {
  name: string;
  namespace?: string;
  description?: string;
  /** The JSON Schema of its arguments, as given. */
  parameters: unknown;
  strict: boolean;
}

/** The start of a printed tool of any of these APIs, or of a list of them. A schema tells it from a call. */
export const ANY_TOOLS_START =
  /(?:\[\s{0,200})?\{\s{0,200}(?=["']?(?:type|name|description|function)["']?:)(?=(?:[^{}]{0,200}\bfunction["']?: ?\{)?[^{}]{0,4000}\b(?:parameters|input_?[sS]chema)["']?: ?\{(?:[^{}]{0,2000}\bproperties\b))/;

/** Reads a list of Chat, Responses, MCP or Anthropic tools. Built-in tools have no name and are left out. */
export function readTools(list: unknown): ToolDefinition[] {
  return flatten(asArray(list).map((entry) => readEntry(asObject(entry))));
}

const readEntry = memoizeShared((entry: JsonObject): ToolDefinition[] =>
  (entry.type === "namespace"
    ? asArray(entry.tools).map((inner) => ({ ...readTool(asObject(inner)), namespace: asText(entry.name) }))
    : [readTool(entry)]
  ).filter(({ name }) => name !== ""),
);

function readTool(entry: JsonObject): ToolDefinition {
  const tool = asObject(entry.function ?? entry.custom ?? entry);
  return {
    name: asText(tool.name),
    description: asText(tool.description) || undefined,
    parameters: tool.parameters ?? tool.inputSchema ?? tool.input_schema,
    strict: tool.strict === true,
  };
}

export function writeChatTools(tools: readonly ToolDefinition[]): JsonObject[] {
  return tools.map(({ name, description, parameters }) => ({
    type: "function",
    function: { name, description, parameters },
  }));
}

/** An id for a call that has none. Mistral's templates take only ids of nine letters and digits. */
export function formatCallId(number: number): string {
  return `call${String(number).padStart(5, "0")}`;
}
