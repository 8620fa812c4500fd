import { withItems, withMembers } from "../../json/format";
import { memoizeShared } from "../../json/sharing-parser";
import { asArray, asInteger, asObject, asText, type JsonObject, parseJson } from "../../json/values";
import type { AnsweredTurn, RawAccess } from "../adapter";
import { REASONING_FIELDS } from "../members";
import { readTokens } from "../openai/tokens";
import { createAssistantMessage, createHistoryCall, type HistoryCall, type HistoryMessage, joinText } from "../request";
import { signatureOf } from "./decode";
import { chatRequestFor } from "./translate";

/** What the rendered prompt stands in for, or a completions route would misread. */
const CHAT_MEMBERS = /^(messages|tools|tool_choice|parallel_tool_calls|stream\w*|(top_)?logprobs|max_\w*tokens|n)$/;

export const chatRawAccess: RawAccess = {
  read(payloads, choice) {
    const pieces = choicesIn(payloads, choice);
    // llama.cpp adds `__verbose`, and FastDeploy `completion_tokens`.
    const { content, prompt } = asObject(payloads.findLast((payload) => payload.__verbose)?.__verbose);
    return {
      verbose: asText(content) ? { text: asText(content), prompt: asText(prompt) } : undefined,
      text: pieces.map(({ delta, message }) => asText(asObject(delta ?? message).completion_tokens)).join(""),
      tokens: pieces.flatMap(readTokens),
    };
  },
  asksIds: { return_token_ids: true },
  asksLogprobs: { logprobs: true },
  translate: chatRequestFor,
  promptApi: "completions",
  withOneChoice: (body) => withMembers(body, "n" in asObject(parseJson(body)) ? { n: 1 } : {}),
  generateRequest(request, prompt, limit = -1) {
    const sampling = Object.fromEntries(Object.entries(request).filter(([name]) => !CHAT_MEMBERS.test(name)));
    // Logprobs bring the ids of special tokens, which the text leaves out.
    return JSON.stringify({ ...sampling, prompt, max_tokens: limit, logprobs: 1, temperature: 0 });
  },
};

const THINK_BLOCK = /^\s*<think(?:ing)?>(.*?)<\/think(?:ing)?>/s;
const REASONING_PART = /^(redacted_)?(thinking|reasoning)$/;

export const readChatMessage: (message: JsonObject) => HistoryMessage = memoizeShared((message) => {
  const { role, content } = message;
  if (role === "assistant") return readAssistantMessage(message);
  if (role !== "tool" && role !== "function")
    return { role: role === "user" ? role : "system", text: joinText(content, "\n") };
  return { role: "tool", text: joinText(content), callId: role === "tool" ? asText(message.tool_call_id) : undefined };
});

function readAssistantMessage(message: JsonObject): HistoryMessage {
  const parts = asArray(message.content).map(asObject);
  const thoughts = parts.filter(({ type }) => REASONING_PART.test(asText(type)));
  const text = asText(message.content) || joinText(parts.filter((part) => !thoughts.includes(part)));
  const [block = "", inlined] = THINK_BLOCK.exec(text) ?? [];
  const holders = [
    ...REASONING_FIELDS.map((field) => message[field]),
    message.thinking,
    message.thinking_blocks,
    thoughts,
    inlined,
  ];
  const calls = asArray(message.tool_calls).map(asObject);
  const legacy = asObject(message.function_call);
  return createAssistantMessage({
    content: text.slice(block.length),
    prefill: asText(message.content),
    reasoning: holders.map((holder) => joinText(holder)).find(Boolean) ?? "",
    reasoningFields: REASONING_FIELDS.filter((field) => joinText(message[field]) !== ""),
    hasReasoning: holders.some((holder) => asText(holder) !== "" || asArray(holder).length > 0),
    calls: message.function_call
      ? [createHistoryCall("", legacy.name, legacy.arguments, "legacy")]
      : calls.map(readCall),
    signatures: calls.map(signatureOf).filter(Boolean),
  });
}

function readCall(call: JsonObject): HistoryCall {
  const { name, arguments: args, input } = asObject(call.function ?? call.custom);
  return createHistoryCall(call.id, name, args ?? input);
}

export function buildNextChatRequest({
  body,
  payloads,
  choice,
  message,
  reasoningField: field,
  calls,
}: AnsweredTurn): string {
  const { content, reasoning } = message;
  const deltas = choicesIn(payloads, choice).map(({ delta, message }) => asObject(delta ?? message));
  const details = joinDetails(deltas.flatMap((delta) => asArray(delta.reasoning_details).map(asObject)));
  const signed = deltas
    .flatMap((delta) => asArray(delta.tool_calls).map(asObject))
    .filter((call) => call.extra_content);
  const isLegacy = calls[0]?.type === "legacy";
  const assistant = {
    role: "assistant",
    content:
      field === "thinking parts"
        ? [
            { type: "thinking", thinking: [{ type: "text", text: reasoning }] },
            { type: "text", text: content },
          ]
        : content || null,
    ...((field === "reasoning_content" || field === "reasoning") && { [field]: reasoning }),
    ...(details.length > 0 && { reasoning_details: details }),
    ...(isLegacy
      ? { function_call: { name: calls[0]?.name, arguments: calls[0]?.arguments } }
      : {
          tool_calls: calls.map(({ id, type, name, arguments: args }, at) => ({
            id,
            ...(type === "custom"
              ? { type, custom: { name, input: args } }
              : { type: "function", function: { name, arguments: args } }),
            extra_content: signed.find((call) => (call.id ? call.id === id : (call.index ?? 0) === at))?.extra_content,
          })),
        }),
  };
  const replies = calls.map(({ id, name, result }) =>
    isLegacy ? { role: "function", name, content: result } : { role: "tool", tool_call_id: id, content: result },
  );
  return withItems(body, "messages", [assistant, ...replies]);
}

/** What each payload holds of one choice. */
export function choicesIn(payloads: JsonObject[], wanted: number): JsonObject[] {
  return payloads
    .flatMap(({ choices }) => asArray(choices).map(asObject))
    .filter(({ index }) => (asInteger(index) ?? 0) === wanted);
}

/** OpenRouter streams each entry of `reasoning_details` in pieces, its signature last. */
function joinDetails(pieces: JsonObject[]): JsonObject[] {
  const details: Record<string, unknown>[] = [];
  for (const piece of pieces) {
    const last = details.at(-1);
    if (!last || last.type !== piece.type || last.index !== piece.index || "data" in piece) details.push({ ...piece });
    else {
      for (const [name, value] of Object.entries(piece))
        last[name] = name === "text" || name === "summary" ? asText(last[name]) + asText(value) : value || last[name];
    }
  }
  return details;
}
