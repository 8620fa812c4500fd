import { asArray, asObject, asText, isObject, type JsonObject, parseJson } from "../../json/values";
import { messageOfParts, UNKNOWN_ID, writeCall } from "./frameworks";

/** Chat's finish reasons, by the names that other programs give them. */
export const FINISH_REASONS: ReadonlyMap<string, string> = new Map([
  ["tool_call", "tool_calls"],
  ["tool-calls", "tool_calls"],
  ["tool_use", "tool_calls"],
  ["end_turn", "stop"],
  ["stop_sequence", "stop"],
  ["max_tokens", "length"],
  ...["stop", "length", "tool_calls", "content_filter"].map((reason): [string, string] => [reason, reason]),
]);

/** Providers whose own APIs have no finish reason for tool calls. */
const STOPS_AFTER_CALLS = /gemini|vertex|gcp|google|ollama/i;

/** The response that a span records, by the GenAI conventions, their older numbered form, or OpenInference's. */
export function responseOfSpan(attributes: ReadonlyMap<string, unknown>): JsonObject | undefined {
  const first = (...names: string[]): unknown =>
    names.map((name) => attributes.get(name)).find((value) => value !== undefined);
  const listOf = (value: unknown): readonly unknown[] =>
    asArray(typeof value === "string" ? (parseJson(value) ?? [value]) : value);
  const reasons = listOf(first("gen_ai.response.finish_reasons", "llm.finish_reason"));
  const outputs = [
    listOf(first("gen_ai.output.messages"))
      .filter(isObject)
      .map(({ parts, finish_reason, ...message }) => ({
        // Some instrumentations record the API's own message in place of parts.
        message: parts ? messageOfParts(asArray(parts).map(asObject)) : message,
        finish_reason,
      })),
    numbered(attributes, "gen_ai.completion.").map((fields) => readNumbered(fields, "", "")),
    numbered(attributes, "llm.output_messages.").map((fields) => readNumbered(fields, "message.", "tool_call.")),
  ].find((list) => list.length > 0);
  if (!outputs) return undefined;
  const prompt = first("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt");
  const completion = first(
    "gen_ai.usage.output_tokens",
    "gen_ai.usage.completion_tokens",
    "llm.token_count.completion",
  );
  const stopsAfterCalls = STOPS_AFTER_CALLS.test(
    asText(first("gen_ai.provider.name", "gen_ai.system", "llm.provider")),
  );
  const finishOf = (said: unknown, { tool_calls }: JsonObject): string | undefined => {
    // The instrumentation rewrites the reason, so one that we do not know says nothing of the server.
    const reason = FINISH_REASONS.get(asText(said).toLowerCase());
    return reason === "stop" && stopsAfterCalls && asArray(tool_calls).length > 0 ? "tool_calls" : reason;
  };
  return {
    object: "chat.completion",
    id: first("gen_ai.response.id"),
    model: first("gen_ai.response.model", "gen_ai.request.model", "llm.model_name"),
    choices: outputs.map(({ message, finish_reason }, index) => ({
      index,
      message,
      finish_reason: finishOf(finish_reason ?? reasons[index], message),
    })),
    usage:
      completion === undefined
        ? undefined
        : { prompt_tokens: Number(prompt ?? 0), completion_tokens: Number(completion) },
  };
}

function readNumbered(
  fields: Map<string, unknown>,
  ofMessage: string,
  ofCall: string,
): { message: JsonObject; finish_reason: unknown } {
  const calls = numbered(fields, `${ofMessage}tool_calls.`).map((call, at) => {
    const get = (name: string): unknown => call.get(`${ofCall}${name}`) ?? call.get(`${ofCall}function.${name}`);
    // Some instrumentations leave the id out.
    return writeCall(get("id") ?? `${UNKNOWN_ID}_${at}`, get("name"), get("arguments"));
  });
  const parts = numbered(fields, `${ofMessage}contents.`).map((part) => asText(part.get("message_content.text")));
  const content = asText(fields.get(`${ofMessage}content`)) || parts.join("");
  return { message: { role: "assistant", content, tool_calls: calls }, finish_reason: fields.get("finish_reason") };
}

/** Groups the attributes `PREFIX0.NAME`, `PREFIX1.NAME` and so on by their number. */
function numbered(attributes: ReadonlyMap<string, unknown>, prefix: string): Map<string, unknown>[] {
  const groups = new Map<number, Map<string, unknown>>();
  for (const [key, value] of attributes) {
    const [, number, name] = (key.startsWith(prefix) && /^(\d+)\.(.+)/.exec(key.slice(prefix.length))) || [];
    if (name) groups.set(Number(number), (groups.get(Number(number)) ?? new Map()).set(name, value));
  }
  return [...groups].sort(([a], [b]) => a - b).map(([, group]) => group);
}
