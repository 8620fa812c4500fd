import { version as aiOpenai } from "@ai-sdk/openai/package.json";
import { version as aiCompatible } from "@ai-sdk/openai-compatible/package.json";
import { version as ai } from "ai/package.json";
import { VERSION as openai } from "openai/version";
import type { Api } from "../../shapes/apis";
import type { ClientId, Feed } from "./types";

export interface Library {
  /** Its name on npm. */
  client: ClientId;
  version: string;
  /** The AI SDK's provider package, with its version. */
  provider?: string;
  /** What was called. */
  call: string;
}

const OPENAI_CALLS: Readonly<Record<Api, [unary: string, streamed: string]>> = {
  chat: ["chat.completions.create()", "chat.completions.stream().finalChatCompletion()"],
  completions: ["completions.create()", "completions.create({ stream: true })"],
  responses: ["responses.create()", "responses.stream().finalResponse()"],
};

export function librariesFor({ api, stream }: Feed): Library[] {
  const provider = api === "responses" ? `@ai-sdk/openai ${aiOpenai}` : `@ai-sdk/openai-compatible ${aiCompatible}`;
  return [
    { client: "openai", version: openai, call: OPENAI_CALLS[api][stream ? 1 : 0] },
    { client: "ai", version: ai, provider, call: stream ? "streamText().fullStream" : "generateText()" },
  ];
}
