/** What redaction needs to know of the APIs' member names. */

import type { JsonPath } from "../json/tree";

/** Top-level members of a request that hold the conversation. */
export const PROMPT_MEMBERS: ReadonlySet<unknown> = new Set([
  "messages",
  "input",
  "prompt",
  "instructions",
  "suffix",
  "system",
  "prediction",
  "documents",
]);

/** Members of a response that repeat the prompt, at any depth. */
export const ECHOED_PROMPT = /^(messages|instructions|prompt|prompt_(token_ids|tokens_text|logprobs))$/;

/** Members that give a conversation its shape, and say nothing of its subject. */
export const STRUCTURE_MEMBER = /^(role|type|id|tool_call_id|call_id|status)$/;

/** Members that hold a schema or a call's arguments. Whoever wrote the tool chose the names inside. */
export const FREE_FORM_MEMBER = /^(properties|schema|input_?schema|\$defs|definitions|guided_json|arguments|args)$/i;

/** Members of a response that hold the model's output. */
export const OUTPUT_MEMBER = /^(choices|output|response|delta)$/;

/** Members that describe a chunk, and never hold a piece of its output. */
export const ENVELOPE_MEMBER =
  /^(\w+_id|id|model|object|type|role|status|\w+_reason|system_fingerprint|service_tier|obfuscation|provider)$/;

/** Members that spell the output once more, as tokens. */
export const TOKEN_MEMBER = /^(logprobs|\w*token_ids)$/;
export const ALTERNATIVES_MEMBER = "top_logprobs";

/** Whether a path leads to a setting of a tool, such as an MCP server's headers. Responses repeats these. */
export function isToolSetting(path: JsonPath): boolean {
  return path.at(-3) === "tools" || (path.at(-4) === "tools" && path.at(-2) === "headers");
}
