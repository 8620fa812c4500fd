import { asArray, asInteger, asObject, asText, isObject, type JsonObject, typeName } from "../../json/values";
import type { Api } from "../adapter";
import { type ChoiceSink, createCallPiece } from "../deltas";
import { createChoicesDecoder } from "../openai/choices";

export const createChatDecoder: Api["createDecoder"] = createChoicesDecoder((choice, sink, isStream) => {
  // Perplexity sends a cumulative message beside each delta.
  const message = isStream ? choice.delta : choice.message;
  if (!isObject(message)) {
    if (isStream) return;
    sink.flaw("bad-shape", "the choice has no message");
    if (typeof choice.content !== "string") return;
    sink.role("assistant");
    readContent(choice.content, sink);
    return;
  }
  if (message.role) sink.role(asText(message.role));
  readReasoning(message, sink);
  readContent(message.content, sink);
  if (message.refusal) sink.text("refusal", "refusal", asText(message.refusal));
  if (message.audio) readAudio(asObject(message.audio), sink);
  if (asArray(message.images).length > 0) sink.otherOutput("image");
  if (message.tool_calls) readCalls(message.tool_calls, sink, isStream);
  if (isObject(message.function_call)) {
    const { name, arguments: value } = message.function_call;
    sink.call(createCallPiece(isStream ? 0 : {}, "", "legacy", asText(name), value));
  }
});

/** The same text often comes under two names, and counts once. */
function readReasoning(message: JsonObject, sink: ChoiceSink): void {
  const { reasoning_content, reasoning, reasoning_details } = message;
  if (asText(reasoning_content)) sink.text("reasoning", "reasoning_content", asText(reasoning_content));
  else if (asText(reasoning)) sink.text("reasoning", "reasoning", asText(reasoning));
  else if (reasoning_details) sink.text("reasoning", "reasoning_details", joinParts(reasoning_details));
}

function readAudio({ transcript, ...rest }: JsonObject, sink: ChoiceSink): void {
  if (!transcript || Object.keys(rest).length > 0) sink.otherOutput("audio");
  sink.text("transcript", "audio.transcript", asText(transcript));
}

function readContent(content: unknown, sink: ChoiceSink): void {
  if (typeof content === "string") {
    sink.text("content", "content", content);
    return;
  }
  if (content === null || content === undefined || (Array.isArray(content) && content.length === 0)) return;
  sink.flaw("bad-shape", `content is ${typeName(content)}, not a string`);
  for (const part of asArray(content).map(asObject)) {
    if (part.type === "thinking") sink.text("reasoning", "thinking parts", joinParts(part.thinking));
    else if (part.type === "reasoning") sink.text("reasoning", "thinking parts", joinParts(part.summary ?? [part]));
    else if (part.type === "refusal") sink.text("refusal", "refusal", asText(part.refusal));
    else sink.text("content", "content", asText(part.text));
  }
}

function joinParts(parts: unknown): string {
  if (typeof parts === "string") return parts;
  return asArray(parts)
    .map(asObject)
    .map((part) => asText(part.text) || asText(part.summary))
    .join("");
}

function readCalls(calls: unknown, sink: ChoiceSink, isStream: boolean): void {
  if (!Array.isArray(calls)) sink.flaw("bad-shape", `tool_calls is ${typeName(calls)}, not an array`);
  for (const entry of Array.isArray(calls) ? calls : [calls]) {
    const call = asObject(entry);
    // Servers written in Go send the unused member too, empty.
    const { name, input } = asObject(call.custom);
    const isCustom = isObject(call.custom) && (call.type === "custom" || !call.function || Boolean(name || input));
    const body = asObject(isCustom ? call.custom : call.function);
    const slot = isStream ? asInteger(call.index) : {};
    const type = isCustom ? "custom" : asText(call.type);
    const piece = createCallPiece(slot, asText(call.id), type, asText(body.name), isCustom ? input : body.arguments);
    if (body.name === "") piece.hasEmptyName = true;
    sink.call(piece);
    if (call.extra_content) sink.sign(signatureOf(call));
  }
}

/** Gemini signs a call in `extra_content`, and refuses a history without it. */
export function signatureOf({ extra_content }: JsonObject): string {
  return asText(asObject(asObject(extra_content).google).thought_signature);
}
