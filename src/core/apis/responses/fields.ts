import { asObject, isObject, type JsonObject } from "../../json/values";

const OF_ITEM = ["output_index", "item_id"];
const OF_CONTENT = [...OF_ITEM, "content_index"];
const OF_SUMMARY = [...OF_ITEM, "summary_index"];

/** The fields that clients need to place an event, keyed by the middle part of the event type. */
const REQUIRED = new Map<string, readonly string[]>([
  ["created", ["response"]],
  ["output_item", ["output_index", "item"]],
  ["content_part", [...OF_CONTENT, "part"]],
  ["output_text", OF_CONTENT],
  ["refusal", OF_CONTENT],
  ["reasoning_text", OF_CONTENT],
  ["reasoning_summary_part", OF_SUMMARY],
  ["reasoning_summary_text", OF_SUMMARY],
  ["function_call_arguments", OF_ITEM],
  ["custom_tool_call_input", OF_ITEM],
]);

/** The first required field that an event lacks. `textMember` holds its text, if it has any. */
export function findMissingField(subject: string, event: JsonObject, textMember?: string): string | undefined {
  if (textMember && (event[textMember] ?? null) === null) return textMember;
  for (const name of REQUIRED.get(subject) ?? []) if (event[name] === undefined || event[name] === null) return name;
  if (subject === "created" && !Array.isArray(asObject(event.response).output)) return "response.output";
  if (subject !== "output_item" || !isObject(event.item)) return undefined;
  const { type, id, content } = event.item;
  if (type === "message" && !Array.isArray(content)) return "item.content";
  return (type === "message" || type === "reasoning") && !id ? "item.id" : undefined;
}
