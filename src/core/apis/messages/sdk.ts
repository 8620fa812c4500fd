import Anthropic from "@anthropic-ai/sdk";
import type { Client } from "../../diagnose/clients/types";
import { BASE_URL } from "../../diagnose/clients/types";
import type { JsonObject } from "../../json/values";
import { asArray, asObject } from "../../json/values";

export const MESSAGES_SDKS: Readonly<Record<string, Client>> = {
  async "@anthropic-ai/sdk"({ stream }, fetch) {
    const { messages } = new Anthropic({ baseURL: BASE_URL, apiKey: "none", fetch, maxRetries: 0, logLevel: "off" });
    const body = { model: "", max_tokens: 1, messages: [] };
    const { content, stop_reason } = await (stream ? messages.stream(body).finalMessage() : messages.create(body));
    const ofType = (type: string): JsonObject[] =>
      asArray(content)
        .map(asObject)
        .filter((block) => block.type === type);
    const join = (type: string): string =>
      ofType(type)
        .map((block) => String(block[type] ?? ""))
        .join("");
    const toolCalls = ofType("tool_use").map(({ name, input }) => ({
      name: String(name ?? ""),
      arguments: JSON.stringify(input) ?? "",
    }));
    return {
      message: { reasoning: join("thinking"), content: join("text"), toolCalls },
      finishReason: stop_reason ?? undefined,
    };
  },
};
