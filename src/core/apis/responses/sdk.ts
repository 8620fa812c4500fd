import { createOpenAI } from "@ai-sdk/openai";
import type { Client } from "../../diagnose/clients/types";
import { asArray, asObject, asText } from "../../json/values";
import { aiSdkClient, coerceText, openaiClient, returnedCall } from "../openai/sdk";

export const RESPONSES_SDKS: Readonly<Record<string, Client>> = {
  ai: aiSdkClient((settings) => createOpenAI({ ...settings, name: undefined }).responses("model")),
  openai: openaiClient(async ({ responses }, { stream, request }) => {
    const { output, status } = await (stream
      ? responses.stream({ ...request, stream }).finalResponse()
      : responses.create({ ...request, stream }));
    const items = (...types: string[]): unknown[] =>
      asArray(output).filter((item) => types.includes(asText(asObject(item).type)));
    const join = (type: string, member: string): string =>
      items(type)
        .flatMap((item) => asArray(asObject(item)[member]))
        .map((part) => coerceText(asObject(part).text ?? asObject(part).refusal))
        .join("");
    const message = {
      reasoning: join("reasoning", "content") || join("reasoning", "summary"),
      content: join("message", "content"),
      toolCalls: items("function_call", "custom_tool_call").map(returnedCall),
    };
    return { message, finishReason: status };
  }),
};
