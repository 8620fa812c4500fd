import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { Client } from "../../diagnose/clients/types";
import { asArray, asObject } from "../../json/values";
import { aiSdkClient, coerceText, openaiClient, returnedCall } from "../openai/sdk";

export const CHAT_SDKS: Readonly<Record<string, Client>> = {
  ai: aiSdkClient((settings) => createOpenAICompatible(settings).chatModel("model")),
  openai: openaiClient(async ({ chat: { completions } }, { stream, request }) => {
    const body = { model: "", messages: [], ...request };
    const { choices } = await (stream
      ? completions.stream(body).finalChatCompletion()
      : completions.create({ ...body, stream: false }));
    const choice = asObject(asArray(choices)[0]);
    const { content, refusal, reasoning_content, reasoning, tool_calls, function_call } = asObject(choice.message);
    const calls = asArray(tool_calls).flatMap((call) => [asObject(call).function ?? asObject(call).custom]);
    const message = {
      reasoning: coerceText(reasoning_content || reasoning),
      content: coerceText(content || refusal),
      toolCalls: (asObject(function_call).name ? [function_call] : calls).map(returnedCall),
    };
    return { message, finishReason: coerceText(choice.finish_reason) };
  }),
};
