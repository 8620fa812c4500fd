import { JsonTree } from "../json/tree";
import { MASK } from "../trace/credentials";

const LEFT_OUT = "[left out]";
/** Gateways and MCP tools take credentials in the body. */
const SECRET_MEMBER =
  /^((x-)?api[_-]?key|authorization|(access|auth|session)[_-]token|client[_-]secret|aws_secret_access_key|aws_session_token)$/i;
const PROMPT_MEMBERS = new Set([
  "messages",
  "input",
  "prompt",
  "instructions",
  "suffix",
  "system",
  "prediction",
  "documents",
  "prompt_token_ids",
  "prompt_tokens_text",
  "prompt_logprobs",
]);
/** What gives a conversation its shape, and says nothing of its subject. */
const STRUCTURE_MEMBERS = new Set(["role", "type", "id", "tool_call_id", "call_id", "name", "status"]);

/** A JSON text with its credentials masked and, if asked, the words of its prompt left out. All else stays as written. */
export function publishable(json: string, omitsPrompt: boolean): string {
  const tree = new JsonTree(json).update();
  const inPrompt = new Set<number>();
  let result = "";
  let copied = 0;
  for (let id = 1; id < tree.countAt(json.length); id++) {
    const { key, kind, parent, depth, start, end } = tree.node(id);
    // A Responses event echoes the instructions one level down, and a choice may echo the prompt's token ids.
    const opensPrompt =
      PROMPT_MEMBERS.has(String(key)) && (depth === 1 || key === "instructions" || String(key).startsWith("prompt_"));
    if (omitsPrompt && (opensPrompt || inPrompt.has(parent))) inPrompt.add(id);
    const isText = kind === "string";
    let replacement: string | undefined;
    if (isText && SECRET_MEMBER.test(String(key))) replacement = JSON.stringify(MASK);
    else if (inPrompt.has(id) && kind === "number") replacement = "0";
    else if (inPrompt.has(id) && isText && !STRUCTURE_MEMBERS.has(String(key)))
      replacement = JSON.stringify(key === "arguments" ? "{}" : LEFT_OUT);
    if (replacement === undefined) continue;
    result += json.slice(copied, start) + replacement;
    copied = Math.min(end, json.length);
  }
  return result + json.slice(copied);
}
