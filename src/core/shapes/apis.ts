import { asArray, asObject, asText, type JsonObject } from "../json/values";

export type Api = "chat" | "completions" | "responses";

/** Under a base URL. */
export const API_PATHS: Readonly<Record<Api, string>> = {
  chat: "chat/completions",
  completions: "completions",
  responses: "responses",
};

/** The data of the event that ends a chat or completions stream. */
export const DONE = "[DONE]";

export function apiOfUrl(url: string): Api | undefined {
  const path = url.replace(/[?#].*/s, "").replace(/\/$/, "");
  return (Object.keys(API_PATHS) as Api[]).find((api) => path.endsWith(`/${API_PATHS[api]}`));
}

export function apiOfRequest(body: JsonObject): Api | undefined {
  if ("messages" in body) return "chat";
  if ("input" in body || "previous_response_id" in body) return "responses";
  return "prompt" in body ? "completions" : undefined;
}

export function apiOfPayload(payload: JsonObject): Api | undefined {
  const object = asText(payload.object);
  if (asText(payload.type).startsWith("response.") || object === "response") return "responses";
  if (object.startsWith("chat.completion")) return "chat";
  // Together's completion chunks have a delta too, so the object's name comes first.
  if (object === "text_completion" || object === "completion.chunk") return "completions";
  const choice = asObject(asArray(payload.choices)[0]);
  if ("delta" in choice || "message" in choice) return "chat";
  if ("text" in choice) return "completions";
  return Array.isArray(payload.output) && "status" in payload ? "responses" : undefined;
}

/** Whether a payload is a piece of a stream. Undefined for legacy completions, whose two forms look alike. */
export function isStreamPiece(payload: JsonObject): boolean | undefined {
  const choice = asObject(asArray(payload.choices)[0]);
  if ("delta" in choice || asText(payload.type).startsWith("response.")) return true;
  if ("message" in choice) return false;
  if (asText(payload.object).endsWith("chunk")) return true;
  if (payload.object === "chat.completion" || "output" in payload || payload.object === "response") return false;
  return "text" in choice && choice.finish_reason ? undefined : Array.isArray(payload.choices);
}
