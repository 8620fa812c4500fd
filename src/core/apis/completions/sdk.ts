import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { Client } from "../../diagnose/clients/types";
import { aiSdkClient, openaiClient } from "../openai/sdk";

export const COMPLETIONS_SDKS: Readonly<Record<string, Client>> = {
  ai: aiSdkClient((settings) => createOpenAICompatible(settings).completionModel("model")),
  // The library has no accumulator for this API, so the pieces are joined as its examples do.
  openai: openaiClient(async (client, { stream }) => {
    const body = { model: "", prompt: "" };
    const chunks = stream
      ? await client.completions.create({ ...body, stream })
      : [await client.completions.create(body)];
    let content = "";
    let finishReason = "";
    for await (const { choices } of chunks) {
      const choice = choices.find(({ index }) => !index);
      content += choice?.text ?? "";
      finishReason = choice?.finish_reason ?? finishReason;
    }
    return { message: { reasoning: "", content, toolCalls: [] }, finishReason };
  }),
};
