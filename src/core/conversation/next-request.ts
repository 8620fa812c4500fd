import { applyEdits, type JSONPath, modify } from "jsonc-parser";
import type { Choice } from "../exchange/choice";
import type { Exchange } from "../exchange/exchange";
import { storedFrames } from "../exchange/stored-frames";
import { asArray, asInteger, asObject, asText, isObject, type JsonObject, parseJson } from "../json/values";
import { UserError } from "../util/errors";
import { saidIn } from "./history";

/** A call that waits for its result. */
export interface OpenCall {
  id: string;
  type: string;
  name: string;
  arguments: string;
}

/** The calls of the first choice that made any. Throws a UserError where the exchange cannot be continued. */
export function openCalls(exchange: Exchange): OpenCall[] {
  const choice = callingChoice(exchange);
  return saidIn(choice).calls.map((call, at) => {
    const type = choice.calls[at]?.type || "function";
    return {
      ...call,
      type,
      // Some servers give no id, and yet want one back. Mistral's templates take only nine letters or digits.
      id: call.id || `call${String(at).padStart(5, "0")}`,
      arguments: call.arguments || (type === "custom" ? "" : "{}"),
    };
  });
}

/** The request that follows an exchange's calls, given a result for each. The rest of the body stays as written. */
export async function nextRequest(exchange: Exchange, results: readonly string[]): Promise<string> {
  const calls = openCalls(exchange).map((call, at) => ({ ...call, result: results[at] ?? "" }));
  const payloads: JsonObject[] = [];
  for await (const { data } of storedFrames(exchange)) payloads.push(asObject(parseJson(data)));
  const continued = exchange.dialect.api === "responses" ? nextResponses : nextChat;
  return continued(exchange, calls, payloads);
}

type AnsweredCall = OpenCall & { result: string };

function callingChoice({ request, answer }: Exchange): Choice {
  const choice = answer.choices.find(({ calls }) => calls.length > 0);
  if (!choice) throw new UserError("This answer has no tool calls.");
  if (!request) throw new UserError("This trace does not hold the request, so there is no history to continue.");
  return choice;
}

function nextChat(exchange: Exchange, calls: AnsweredCall[], payloads: JsonObject[]): string {
  const choice = callingChoice(exchange);
  const { content, reasoning } = saidIn(choice);
  const deltas = payloads
    .flatMap(({ choices }) => asArray(choices).map(asObject))
    .filter(({ index }) => (asInteger(index) ?? 0) === choice.index)
    .map(({ delta, message }) => asObject(delta ?? message));
  const details = joinedDetails(deltas.flatMap((delta) => asArray(delta.reasoning_details).map(asObject)));
  // Gemini signs a call in `extra_content`, and refuses a history without it.
  const signed = deltas
    .flatMap((delta) => asArray(delta.tool_calls).map(asObject))
    .filter((call) => call.extra_content);
  const field = choice.reasoning?.source;
  const isLegacy = calls[0]?.type === "legacy";
  const message = {
    role: "assistant",
    content:
      field === "thinking parts"
        ? [
            { type: "thinking", thinking: [{ type: "text", text: reasoning }] },
            { type: "text", text: content },
          ]
        : content || null,
    ...((field === "reasoning_content" || field === "reasoning") && { [field]: reasoning }),
    ...(details.length > 0 && { reasoning_details: details }),
    ...(isLegacy
      ? { function_call: { name: calls[0]?.name, arguments: calls[0]?.arguments } }
      : {
          tool_calls: calls.map(({ id, type, name, arguments: args }, at) => ({
            id,
            ...(type === "custom"
              ? { type, custom: { name, input: args } }
              : { type: "function", function: { name, arguments: args } }),
            extra_content: signed.find((call) => (call.id ? call.id === id : (call.index ?? 0) === at))?.extra_content,
          })),
        }),
  };
  const replies = calls.map(({ id, name, result }) =>
    isLegacy ? { role: "function", name, content: result } : { role: "tool", tool_call_id: id, content: result },
  );
  return appended(exchange.sent?.body ?? "", "messages", [message, ...replies]);
}

/** OpenRouter streams each entry of `reasoning_details` in pieces, its signature last. */
function joinedDetails(pieces: JsonObject[]): JsonObject[] {
  const details: Record<string, unknown>[] = [];
  for (const piece of pieces) {
    const last = details.at(-1);
    if (!last || last.type !== piece.type || last.index !== piece.index || "data" in piece) details.push({ ...piece });
    else {
      for (const [name, value] of Object.entries(piece))
        last[name] = name === "text" || name === "summary" ? asText(last[name]) + asText(value) : value || last[name];
    }
  }
  return details;
}

function nextResponses({ sent, request, id }: Exchange, calls: AnsweredCall[], payloads: JsonObject[]): string {
  const { input, conversation, previous_response_id, store } = request?.body ?? {};
  let body = sent?.body ?? "";
  const itemType = ({ type }: OpenCall): string => (type === "custom" ? "custom_tool_call" : "function_call");
  const outputs = calls.map((call) => ({ type: `${itemType(call)}_output`, call_id: call.id, output: call.result }));
  if (conversation) return edited(body, ["input"], outputs);
  if (previous_response_id) return edited(edited(body, ["previous_response_id"], id), ["input"], outputs);

  const unlisted = [...calls];
  const callItem = (call: OpenCall): JsonObject => ({
    type: itemType(call),
    call_id: call.id,
    name: call.name,
    [call.type === "custom" ? "input" : "arguments"]: call.arguments,
  });
  const items = outputItems(payloads).flatMap((item) => {
    const call = /^(function|custom_tool)_call$/.test(asText(item.type)) ? unlisted.shift() : undefined;
    if (call) return [{ ...item, ...callItem(call) }];
    // OpenAI looks such an item up by its id, and has not kept it.
    const isMereReference = item.type === "reasoning" && !item.encrypted_content && asArray(item.content).length === 0;
    return isMereReference && store === false ? [] : [item];
  });
  if (!Array.isArray(input)) body = edited(body, ["input"], input ? [{ role: "user", content: input }] : []);
  return appended(body, "input", [...items, ...unlisted.map(callItem), ...outputs]);
}

/** The final output, or else the items that were finished before the stream broke off. */
function outputItems(payloads: JsonObject[]): JsonObject[] {
  const outputs = payloads.map((payload) => asArray(asObject(payload.response ?? payload).output));
  const finished = payloads.filter(({ type }) => type === "response.output_item.done").map(({ item }) => item);
  return (outputs.findLast((output) => output.length > 0) ?? finished).filter(isObject);
}

function appended(body: string, list: string, items: readonly unknown[]): string {
  return items.reduce<string>((text, item) => edited(text, [list, -1], item), body);
}

function edited(body: string, path: JSONPath, value: unknown): string {
  const indent = /\n([ \t]+)/.exec(body)?.[1];
  const formattingOptions = indent ? { insertSpaces: indent[0] === " ", tabSize: indent.length } : undefined;
  return applyEdits(body, modify(body, path, value, { formattingOptions }));
}
