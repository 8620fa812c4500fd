import { readFileSync } from "node:fs";
import { readTools } from "../../../src/core/apis/tools";

/** The model-written cases, each with the arguments for a parser. */
export const CASES = readFileSync(new URL("../../fixtures/parser-cases.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line))
  .map((entry) => ({
    ...entry,
    choice: { reasoning: entry.reasoningParser ?? undefined, tool: entry.toolParser ?? undefined, start: entry.start },
    context: { tools: readTools(entry.tools) },
  }));

/** A message in the shape of a case's `expect`. */
export function comparable({ reasoning, content, toolCalls }, exact = false) {
  return {
    reasoning: exact ? reasoning : reasoning.trim(),
    content: exact ? content : content.trim(),
    toolCalls: toolCalls.map((call) => ({ name: call.name, arguments: JSON.parse(call.arguments) })),
  };
}
