import { asArray, asObject, asText, isObject, type JsonObject } from "../../json/values";
import { apiOfPayload, apiOfRequest, isStreamPiece } from "../../shapes/apis";
import type { Shape } from "./types";

const OUTPUT_MEMBERS = ["content", "tool_calls", "function_call", "reasoning_content", "reasoning", "refusal"];
const DELTA_MEMBERS = new Set([...OUTPUT_MEMBERS, "role", "reasoning_details", "audio", "provider_specific_fields"]);

/** The shape of an object that says by itself that it is, or is part of, an answer. */
export function envelopeShape(value: JsonObject): Shape | undefined {
  const hasNoChoices = Array.isArray(value.choices) && ("usage" in value || "prompt_filter_results" in value);
  if (apiOfPayload(value) || hasNoChoices) return isStreamPiece(value) === false ? "whole" : "chunk";
  // A log's own records have members named error too.
  const isError =
    value.object === "error" || (value.type === "error" && ("sequence_number" in value || "error" in value));
  return isError || (asText(asObject(value.error).message) && Object.keys(value).length <= 2) ? "error" : undefined;
}

export function isRequest(value: JsonObject): boolean {
  return apiOfRequest(value) !== undefined && (typeof value.model === "string" || Array.isArray(value.messages));
}

/** A choice, a delta or a message, put back into the least envelope that it needs. */
export function wrappedFragment(value: JsonObject, className: string): { shape: Shape; value: JsonObject } | undefined {
  // Anthropic's events and messages look much the same, but have a type.
  if (value.type !== undefined) return undefined;
  if ("finish_reason" in value || "index" in value) {
    const isDelta = isObject(value.delta) || (typeof value.text === "string" && "finish_reason" in value);
    if (isDelta || isObject(value.message))
      return { shape: isDelta ? "delta" : "message", value: { choices: [{ index: 0, ...value }] } };
  }
  const shape = messageShape(value, className);
  return shape && { shape, value: inEnvelope(value, shape) };
}

export function inEnvelope(message: JsonObject, shape: Shape): JsonObject {
  return { choices: [{ index: 0, [shape === "delta" ? "delta" : "message"]: message }] };
}

function messageShape(value: JsonObject, className: string): Shape | undefined {
  const names = Object.keys(value);
  if (!names.some((name) => DELTA_MEMBERS.has(name)) || (value.role ?? "assistant") !== "assistant") return undefined;
  if (className.includes("Delta")) return "delta";
  if (!value.role) return names.every((name) => DELTA_MEMBERS.has(name)) ? "delta" : undefined;
  if (className.includes("Message")) return "message";
  return hasOutput(value) ? "unsure" : "delta";
}

export function hasOutput(message: JsonObject): boolean {
  return OUTPUT_MEMBERS.some((name) => (Array.isArray(message[name]) ? message[name].length > 0 : message[name]));
}

export function firstChoice({ choices }: JsonObject): JsonObject {
  return asObject(asArray(choices)[0]);
}

/** The delta or message of the first choice. */
export function outputOf(value: JsonObject): JsonObject {
  const { delta, message } = firstChoice(value);
  return asObject(delta ?? message);
}

/** The id of the answer that a payload belongs to or, for most Responses events, of its item. */
export function idOf({ id, response, item_id, item }: JsonObject): string {
  return asText(id ?? asObject(response).id ?? item_id ?? asObject(item).id);
}
