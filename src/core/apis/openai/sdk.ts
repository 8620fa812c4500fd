import { generateText, jsonSchema, type LanguageModel, streamText, type ToolSet, type TypedToolCall, tool } from "ai";
import OpenAI from "openai";
import { BASE_URL, type Client, type Feed, type Result } from "../../diagnose/clients/types";
import type { Message } from "../../diagnose/message";
import { asObject } from "../../json/values";

interface ProviderSettings {
  name: string;
  baseURL: string;
  apiKey: string;
  fetch: typeof fetch;
}

/** Calls the openai library. The request goes along, as the library parses responses by it: strict tools, JSON formats. */
export function openaiClient(call: (client: OpenAI, feed: Feed) => Promise<Result>): Client {
  return (feed, fetch) =>
    call(new OpenAI({ baseURL: BASE_URL, apiKey: "none", fetch, maxRetries: 0, logLevel: "off" }), feed);
}

export function aiSdkClient(createModel: (settings: ProviderSettings) => LanguageModel): Client {
  return (feed, fetch, report) =>
    runAiSdk(createModel({ name: "deltascope", baseURL: BASE_URL, apiKey: "none", fetch }), feed, report);
}

async function runAiSdk(model: LanguageModel, feed: Feed, report: (error: unknown) => void): Promise<Result> {
  // Any arguments pass: what the schema says of them is for the rules to tell.
  const tools = Object.fromEntries(feed.toolNames.map((name) => [name, tool({ inputSchema: jsonSchema({}) })]));
  const options = { model, prompt: "?", tools, maxRetries: 0 };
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
}

export function returnedCall(call: unknown): Message["toolCalls"][number] {
  const { name, arguments: value, input } = asObject(call);
  return { name: coerceText(name), arguments: coerceText(value ?? input) };
}

/** The library checks no types, so this is what code that trusts them gets. */
export function coerceText(value: unknown): string {
  return String(value ?? "");
}
