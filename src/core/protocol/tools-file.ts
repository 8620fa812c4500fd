import { asObject, parseJson } from "../json/values";
import { requestText } from "../trace/request-file";
import { UserError } from "../util/errors";
import { readTools, type ToolDefinition } from "./tools";

/** A list of tools, one tool, or a request that has a list. */
export function readToolsFile(bytes: Uint8Array, file: string): ToolDefinition[] {
  const json = parseJson(new TextDecoder().decode(bytes)) ?? JSON.parse(requestText(bytes, file));
  const list = [asObject(json).tools ?? asObject(json).functions ?? json].flat();
  const tools = readTools(list);
  if (tools.length === 0 && list.length > 0) throw new UserError(`${file} holds no tool with a name.`);
  return tools;
}
