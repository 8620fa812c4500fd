import { asObject, isObject, type JsonObject } from "../../json/values";
import type { Fragment } from "../adapter";
import { hasOutput, OUTPUT_MEMBERS } from "../openai/choices";

const DELTA_MEMBERS = new Set([...OUTPUT_MEMBERS, "role", "reasoning_details", "audio", "provider_specific_fields"]);

export function wrapChatFragment(value: JsonObject, className: string): Fragment | undefined {
  // Anthropic's events and messages look much the same, but have a type.
  if (value.type !== undefined) return undefined;
  const wrap = (choice: JsonObject): JsonObject => ({ choices: [{ index: 0, ...choice }] });
  const isPlain = (delta: unknown): boolean => Object.keys(asObject(delta)).join() === "content";
  if ("finish_reason" in value || "index" in value) {
    const isDelta = isObject(value.delta) || (typeof value.text === "string" && "finish_reason" in value);
    const payload = wrap(value);
    if (isDelta || isObject(value.message))
      return {
        kind: isDelta ? "delta" : "message",
        payload,
        asDelta: payload,
        isPlain: isPlain(value.delta) && !("finish_reason" in value),
      };
  }
  const kind = kindOfMessage(value, className);
  const asDelta = wrap({ delta: value });
  return (
    kind && { kind, payload: kind === "delta" ? asDelta : wrap({ message: value }), asDelta, isPlain: isPlain(value) }
  );
}

function kindOfMessage(value: JsonObject, className: string): Fragment["kind"] | undefined {
  const names = Object.keys(value);
  if (!names.some((name) => DELTA_MEMBERS.has(name)) || (value.role ?? "assistant") !== "assistant") return undefined;
  if (className.includes("Delta")) return "delta";
  if (!value.role) return names.every((name) => DELTA_MEMBERS.has(name)) ? "delta" : undefined;
  if (className.includes("Message")) return "message";
  return hasOutput(value) ? "unsure" : "delta";
}
