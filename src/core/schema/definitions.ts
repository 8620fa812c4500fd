import { readTools, type ToolDefinition } from "../shapes/tools";
import { UserError } from "../util/errors";
import { ToolsFile } from "./file";

/** The tools of any file that the linter can read, to check and type calls by. */
export function readToolsFile(bytes: Uint8Array, file: string): ToolDefinition[] {
  const text = new TextDecoder().decode(bytes);
  if (/^\s*\[\s*\]\s*$/.test(text)) return [];
  const { problem, toolSet } = new ToolsFile(text, file);
  if (problem)
    throw new UserError(`${file}, line ${text.slice(0, problem.start).split("\n").length}: ${problem.message}`);
  const tools = readTools(toolSet.tools.map(({ definition }) => definition));
  if (tools.length === 0) throw new UserError(`${file} holds no tool with a name.`);
  return tools;
}
