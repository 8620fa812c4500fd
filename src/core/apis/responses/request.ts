import { withItems, withMembers } from "../../json/format";
import { memoizeShared } from "../../json/sharing-parser";
import { asArray, asObject, asText, isObject, type JsonObject } from "../../json/values";
import type { AnsweredTurn } from "../adapter";
import { readChatMessage } from "../chat/request";
import { readOpenaiSettings } from "../openai/common";
import type { HistoryCall, HistoryMessage, ModelRequest } from "../request";
import { createAssistantMessage, createHistoryCall, joinText } from "../request";
import type { ToolDefinition } from "../tools";
import { readTools } from "../tools";

const CALL_ITEM = /^(function|custom_tool)_call$/;

const readItemOnce = memoizeShared(readItem);

export function readResponsesRequest(body: JsonObject): Omit<ModelRequest, "api" | "body"> {
  const { input, conversation, previous_response_id: responseId, prompt } = body;
  const items = asArray(input).map(asObject);
  const isStored =
    Boolean(responseId || conversation) || isObject(prompt) || items.some(({ type }) => type === "item_reference");
  const conversationId = asText(asObject(conversation).id ?? conversation);
  const settings = readOpenaiSettings(body);
  const history: HistoryMessage[] =
    typeof input === "string" ? [{ role: "user", text: input }] : items.map(readItemOnce);
  const hasToolSearch = asArray(body.tools).some((tool) => asObject(tool).type === "tool_search");
  return {
    ...settings,
    tools: [...settings.tools, ...items.flatMap(toolsLoadedBy)],
    builtInCallIds: items
      .filter(({ type }) => !CALL_ITEM.test(asText(type)) && asText(type).endsWith("_call"))
      .map(({ call_id }) => asText(call_id)),
    history: body.instructions ? [{ role: "system", text: joinText(body.instructions) }, ...history] : history,
    storedState: isStored ? { responseId: asText(responseId), conversationId } : undefined,
    // A stored prompt brings tools of its own, and so may a search in a stored turn.
    hasUnnamedTools: isObject(prompt) || (isStored && hasToolSearch),
  };
}

export function toolsLoadedBy({ type, tools }: JsonObject): ToolDefinition[] {
  return type === "tool_search_output" || type === "additional_tools" ? readTools(tools) : [];
}

function readItem(item: JsonObject): HistoryMessage {
  const type = asText(item.type);
  if (type === "additional_tools") return createAssistantMessage({ isPartOfTurn: true });
  if (item.role === "assistant") return { ...readChatMessage(item), ...{ isPartOfTurn: true, prefill: undefined } };
  if (item.role !== undefined) return readChatMessage(item);
  if (type.endsWith("_output"))
    return {
      role: "tool",
      text: joinText(item.output),
      callId: (CALL_ITEM.test(type.slice(0, -"_output".length)) && asText(item.call_id)) || undefined,
    };
  const hasReasoning = type === "reasoning";
  return createAssistantMessage({
    isPartOfTurn: true,
    hasReasoning,
    reasoning: hasReasoning ? joinText(item.content) || joinText(item.summary) : "",
    calls: CALL_ITEM.test(type)
      ? [{ ...createHistoryCall(item.call_id, item.name, item.arguments ?? item.input), isAsync: item.async === true }]
      : [],
  });
}

export function buildNextResponsesRequest({ body, request, responseId, payloads, calls }: AnsweredTurn): string {
  const { input, conversation, previous_response_id, store } = request;
  const itemType = ({ type }: HistoryCall): string => (type === "custom" ? "custom_tool_call" : "function_call");
  const outputs = calls.map((call) => ({ type: `${itemType(call)}_output`, call_id: call.id, output: call.result }));
  if (conversation) return withMembers(body, { input: outputs });
  if (previous_response_id) return withMembers(body, { previous_response_id: responseId, input: outputs });

  const unlisted = [...calls];
  const callItem = (call: HistoryCall): JsonObject => ({
    type: itemType(call),
    call_id: call.id,
    name: call.name,
    [call.type === "custom" ? "input" : "arguments"]: call.arguments,
  });
  const items = outputItems(payloads).flatMap((item) => {
    const call = CALL_ITEM.test(asText(item.type)) ? unlisted.shift() : undefined;
    if (call) return [{ ...item, ...callItem(call) }];
    // OpenAI looks such an item up by its id, and has not kept it.
    const isMereReference = item.type === "reasoning" && !item.encrypted_content && asArray(item.content).length === 0;
    return isMereReference && store === false ? [] : [item];
  });
  const listed = Array.isArray(input)
    ? body
    : withMembers(body, { input: input ? [{ role: "user", content: input }] : [] });
  return withItems(listed, "input", [...items, ...unlisted.map(callItem), ...outputs]);
}

/** The final output, or else the items that were finished before the stream broke off. */
function outputItems(payloads: JsonObject[]): JsonObject[] {
  const outputs = payloads.map((payload) => asArray(asObject(payload.response ?? payload).output));
  const finished = payloads.filter(({ type }) => type === "response.output_item.done").map(({ item }) => item);
  return (outputs.findLast((output) => output.length > 0) ?? finished).filter(isObject);
}
