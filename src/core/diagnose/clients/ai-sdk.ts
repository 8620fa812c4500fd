import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, jsonSchema, type LanguageModel, streamText, type ToolSet, type TypedToolCall, tool } from "ai";
import type { Message } from "../message";
import { BASE_URL, type Client, type Feed } from "./types";

export const aiSdkClient: Client = async (feed, fetch, report) => {
  // Any arguments pass: what the schema says of them is for the rules to tell.
  const tools = Object.fromEntries(feed.toolNames.map((name) => [name, tool({ inputSchema: jsonSchema({}) })]));
  const options = { model: modelFor(feed, fetch), prompt: "?", tools, maxRetries: 0 };
  const message: Message = { reasoning: "", content: "", toolCalls: [] };
  const addCall = ({ toolName, input, invalid, error, providerExecuted }: TypedToolCall<ToolSet>): void => {
    if (providerExecuted) return;
    if (invalid) report(error);
    else message.toolCalls.push({ name: toolName, arguments: JSON.stringify(input) });
  };

  if (!feed.stream) {
    const { text, reasoningText = "", toolCalls, finishReason } = await generateText(options);
    toolCalls.forEach(addCall);
    return { message: { ...message, reasoning: reasoningText, content: text }, finishReason };
  }
  let finishReason: string | undefined;
  for await (const part of streamText({ ...options, onError: () => {} }).fullStream) {
    if (part.type === "text-delta") message.content += part.text;
    else if (part.type === "reasoning-delta") message.reasoning += part.text;
    else if (part.type === "tool-call") addCall(part);
    else if (part.type === "error") report(part.error);
    else if (part.type === "finish") finishReason = part.finishReason;
  }
  return { message, finishReason };
};

function modelFor({ api }: Feed, serve: typeof fetch): LanguageModel {
  const settings = { name: "deltascope", baseURL: BASE_URL, apiKey: "none", fetch: serve };
  if (api === "responses") return createOpenAI({ ...settings, name: undefined }).responses("model");
  return createOpenAICompatible(settings)[api === "chat" ? "chatModel" : "completionModel"]("model");
}
