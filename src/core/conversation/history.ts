import type { Choice } from "../exchange/choice";
import { asArray, asObject, asText, type JsonObject } from "../json/values";

export interface SaidCall {
  id: string;
  name: string;
  arguments: string;
}

/** What the model said in one turn: on the wire, or in a later request's history. */
export interface Said {
  content: string;
  reasoning: string;
  calls: SaidCall[];
}

/** A message of a Chat request or an item of a Responses one. Instructions are left out: clients rewrite them freely. */
export type Entry =
  | { from: "user" | "tool"; text: string }
  /** `hasReasoning` counts opaque reasoning too. */
  | ({ from: "model"; hasReasoning: boolean } & Said);

const THINK_BLOCK = /^\s*<think(?:ing)?>(.*?)<\/think(?:ing)?>/s;
const REASONING_PART = /^(redacted_)?(thinking|reasoning)$/;

export function saidIn({ content, reasoning, calls }: Choice): Said {
  return {
    content: content?.text.toString() ?? "",
    reasoning: reasoning?.text.toString() ?? "",
    calls: calls.map(({ id, name, args, restatedArguments }) => ({
      id,
      name,
      arguments: restatedArguments ?? args.text.toString(),
    })),
  };
}

export function entriesOf({ messages, input }: JsonObject): Entry[] {
  if (typeof input === "string") return [{ from: "user", text: input }];
  return asArray(messages ?? input).flatMap((item) => entryOf(asObject(item)) ?? []);
}

function entryOf(item: JsonObject): Entry | undefined {
  const { role, content } = item;
  const type = asText(item.type);
  if (role === "user") return { from: "user", text: textOf(content) };
  if (role === "tool" || role === "function" || type.endsWith("_output"))
    return { from: "tool", text: textOf(content ?? item.output) };
  if (role === "assistant") return assistantEntry(item);
  if (role !== undefined) return undefined;
  const isReasoning = type === "reasoning";
  return {
    from: "model",
    content: "",
    reasoning: isReasoning ? textOf(content) || textOf(item.summary) : "",
    hasReasoning: isReasoning,
    calls: /^(function|custom_tool)_call$/.test(type) ? [callOf(item.call_id, item)] : [],
  };
}

function assistantEntry(message: JsonObject): Entry {
  const parts = asArray(message.content).map(asObject);
  const thoughts = parts.filter(({ type }) => REASONING_PART.test(asText(type)));
  const text = asText(message.content) || textOf(parts.filter((part) => !thoughts.includes(part)));
  const [block = "", inlined] = THINK_BLOCK.exec(text) ?? [];
  const holders = [
    message.reasoning_content,
    message.reasoning,
    message.reasoning_text,
    message.reasoning_details,
    message.thinking,
    message.thinking_blocks,
    thoughts,
    inlined,
  ];
  const calls = asArray(message.tool_calls).map(asObject);
  return {
    from: "model",
    content: text.slice(block.length),
    reasoning: holders.map(textOf).find(Boolean) ?? "",
    hasReasoning: holders.some((holder) => asText(holder) !== "" || asArray(holder).length > 0),
    calls: message.function_call
      ? [callOf("", asObject(message.function_call))]
      : calls.map((call) => callOf(call.id, asObject(call.function ?? call.custom))),
  };
}

function callOf(id: unknown, { name, arguments: args, input }: JsonObject): SaidCall {
  const value = args ?? input ?? "";
  return { id: asText(id), name: asText(name), arguments: typeof value === "string" ? value : JSON.stringify(value) };
}

/** A text, or the texts of a list of parts. */
function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  return asArray(content)
    .map(asObject)
    .map((part) => textOf(part.text ?? part.thinking ?? part.summary))
    .join("");
}
