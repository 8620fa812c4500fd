import { asArray, asObject, asText } from "../json/values";

/** A tool that the client runs, whichever API's shape it was written in. */
export interface ToolDefinition {
  name: string;
  /** The JSON Schema of its arguments, as given. */
  parameters: unknown;
  strict: boolean;
}

/** Reads a list of Chat, Responses, MCP or Anthropic tools. Built-in tools have no name and are left out. */
export function readTools(list: unknown): ToolDefinition[] {
  return asArray(list)
    .map(asObject)
    .flatMap((tool) => (tool.type === "namespace" ? asArray(tool.tools).map(asObject) : [tool]))
    .map((tool) => asObject(tool.function ?? tool.custom ?? tool))
    .map((tool) => ({
      name: asText(tool.name),
      parameters: tool.parameters ?? tool.inputSchema ?? tool.input_schema,
      strict: tool.strict === true,
    }))
    .filter((tool) => tool.name !== "");
}
