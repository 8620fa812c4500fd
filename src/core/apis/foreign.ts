import { asText, isObject, type JsonObject, typeName } from "../json/values";
import { quoted } from "../util/words";
import { apiOfRequest } from ".";

/** Says what JSON is, when it is no answer of the three APIs. */
export function describeForeignJson(value: unknown): string {
  if (!isObject(value)) return `JSON that is ${typeName(value)}`;
  const names = Object.keys(value);
  const members = names.slice(0, 5).map((name) => quoted(name, 30));
  const listed = `a JSON object with ${members.join(", ") || "no members"}${names.length > 5 ? " and more" : ""}`;
  return describeUnsupportedResponse(value) ?? (apiOfRequest(value) ? "a request body, not an answer" : listed);
}

/** Describes a response of an LLM API that Deltascope does not read. */
export function describeUnsupportedResponse(value: JsonObject): string | undefined {
  if (/^(message|message_start|content_block_delta)$/.test(asText(value.type)))
    return "an answer of Anthropic's Messages API";
  if ("candidates" in value) return "an answer of Gemini's own API";
  if ("done" in value && "model" in value)
    return "an answer of Ollama's own API (its OpenAI-compatible one is under /v1)";
  return undefined;
}

/** Says what text is, when it is neither SSE nor JSON. */
export function describeForeignText(text: string): string {
  const head = text.slice(0, 4096).trim();
  if (!/^<(!doctype html|html|head|body|h1|!--)/i.test(head)) return `text that starts ${quoted(head)}`;
  const title = /<(?:title|h1)[^>]*>([^<]+)/i.exec(head)?.[1]?.trim();
  return title ? `an HTML page titled ${quoted(title)}` : "an HTML page";
}

/** Whether a broken frame was meant to be of one of the three APIs. */
export function resemblesResponse(text: string): boolean {
  return (
    /^\s*\{/.test(text) &&
    /"(choices|chatcmpl|cmpl-|chat\.completion|text_completion|response[."])/.test(text.slice(0, 4096))
  );
}

/** Names the LLM API of a URL, if it is one that Deltascope does not read. */
export function unsupportedApiOfUrl(url: string): string | undefined {
  const path = url.replace(/[?#].*/s, "");
  if (/\/v1\/messages\/?$/.test(path)) return "Anthropic's Messages API";
  if (/:(streamG|g)enerateContent$/.test(path)) return "Gemini's own API";
  return /:11434\/api\/(chat|generate)$/.test(path) ? "Ollama's own API" : undefined;
}
