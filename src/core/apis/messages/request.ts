import { withItems } from "../../json/format";
import { memoizeShared } from "../../json/sharing-parser";
import type { JsonObject } from "../../json/values";
import { asArray, asNumber, asObject, asText, flatten, isObject, parseJson } from "../../json/values";
import { decodePercent } from "../../util/words";
import type { AnsweredTurn } from "../adapter";
import type { HistoryMessage, ModelRequest } from "../request";
import { createAssistantMessage, createHistoryCall, joinText, readLimit, readStop } from "../request";
import { readTools } from "../tools";

const OWN_BLOCK = /^(tool_use|tool_result|redacted_thinking|server_tool_use)$/;

const readMessageOnce = memoizeShared(readMessage);
const findPairingFaultOnce = memoizeShared((message: JsonObject) => findPairingFault(message) ?? "");

function blocksOf({ content }: JsonObject): JsonObject[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : asArray(content).map(asObject);
}

/** A member that Chat would reject or ignore. */
export function findMessagesMark(body: JsonObject): { member: string; isWeak?: boolean } | undefined {
  if (asArray(body.tools).some((tool) => "input_schema" in asObject(tool))) return { member: "input_schema" };
  const blocks = asArray(body.messages).flatMap((message) => asArray(asObject(message).content));
  const block = blocks.map((each) => asText(asObject(each).type)).find((type) => OWN_BLOCK.test(type));
  if (blocks.some((each) => isObject(asObject(each).source))) return { member: "source" };
  const builtIn = asArray(body.tools)
    .map((tool) => asText(asObject(tool).type))
    .find((type) => /_20\d{6}$/.test(type));
  // Gateways take Anthropic's own tools on their Chat route too.
  if (builtIn && !block && !("system" in body)) return { member: builtIn, isWeak: true };
  const member = block ?? ["system", "stop_sequences", "anthropic_version"].find((name) => name in body);
  // The API requires max_tokens.
  return member === undefined ? undefined : { member, isWeak: !block && !("max_tokens" in body) };
}

export function isThinking({ thinking }: JsonObject): boolean {
  return isObject(thinking) && thinking.type !== "disabled";
}

export function readMessagesRequest(body: JsonObject, url = ""): Omit<ModelRequest, "api" | "body"> {
  const choice = asObject(body.tool_choice);
  const { schema } = asObject(asObject(body.output_config).format ?? body.output_format);
  const history = flatten(asArray(body.messages).map(asObject).map(readMessageOnce));
  const tools = asArray(body.tools).map(asObject);
  return {
    model: asText(body.model) || decodePercent(/\/models?\/([^/]+)(?::\w+$|\/invoke)/.exec(url)?.[1] ?? ""),
    stream: body.stream === true,
    limit: readLimit(body, ["max_tokens"]),
    n: 1,
    promptCount: 1,
    prompts: [],
    history: body.system ? [{ role: "system", text: joinText(body.system, "\n") }, ...history] : history,
    pairingFault: asArray(body.messages).map(asObject).map(findPairingFaultOnce).find(Boolean),
    tools: readTools(tools),
    hasUnnamedTools: tools.some(({ name, type }) => name === undefined && type !== "mcp_toolset"),
    toolChoice: {
      mode: choice.type === "any" || choice.type === "tool" ? "required" : choice.type === "none" ? "none" : "auto",
      names: choice.type === "tool" ? [asText(choice.name)] : undefined,
      serialSetting: choice.disable_parallel_tool_use === true ? "disable_parallel_tool_use is true" : undefined,
    },
    jsonFormat: schema ? { schema, strict: true } : undefined,
    temperature: asNumber(body.temperature),
    stop: readStop(body.stop_sequences),
  };
}

function findPairingFault(message: JsonObject): string | undefined {
  const blocks = blocksOf(message);
  const ids = blocks.filter(({ type }) => type === "tool_result").map(({ tool_use_id }) => tool_use_id);
  if (new Set(ids).size < ids.length) return "A call in the history has more than one tool_result.";
  const isResultsFirst = blocks.slice(0, ids.length).every(({ type }) => type === "tool_result");
  return isResultsFirst ? undefined : "A message in the history has other content before its tool_result blocks.";
}

/** A user's message holds the results of calls too. Each becomes a step of its own. */
function readMessage(message: JsonObject): HistoryMessage[] {
  const blocks = blocksOf(message);
  const ofType = (...types: string[]): JsonObject[] => blocks.filter(({ type }) => types.includes(asText(type)));
  if (message.role === "assistant") {
    const thoughts = ofType("thinking", "redacted_thinking");
    const content = joinText(ofType("text"));
    return [
      createAssistantMessage({
        // The API joins consecutive messages of one role.
        isPartOfTurn: true,
        content,
        prefill: content,
        reasoning: joinText(thoughts),
        hasReasoning: thoughts.length > 0,
        calls: ofType("tool_use").map(({ id, name, input }) => createHistoryCall(id, name, input)),
        signatures: thoughts.map(({ signature, data }) => asText(signature ?? data)).filter(Boolean),
      }),
    ];
  }
  const results = ofType("tool_result").map(
    ({ content, tool_use_id }): HistoryMessage => ({
      role: "tool",
      text: joinText(content),
      callId: asText(tool_use_id),
    }),
  );
  const text = joinText(ofType("text"), "\n");
  // Text beside results is a client's note within the tool loop, and no new question.
  const role = message.role === "user" && results.length === 0 ? "user" : "system";
  return results.length > 0 && text === "" ? results : [...results, { role, text }];
}

/** Every block goes back as it came, because thinking is signed and a server's tools must stay with their results. */
export function buildNextMessagesRequest({ body, payloads, calls }: AnsweredTurn): string {
  const blocks: { fields: Record<string, unknown>; json: string }[] = [];
  const byIndex = new Map<unknown, (typeof blocks)[number]>();
  let hasStartedBlock = false;
  for (const payload of payloads) {
    const given = payload.content_block
      ? [payload.content_block]
      : asArray(asObject(payload.message ?? payload).content);
    for (const fields of payload.type === "content_block_stop" || payload.type === "message_stop" ? [] : given) {
      const block = { fields: { ...asObject(fields) }, json: "" };
      // A printed message_start may show a block that is still to come.
      if (payload.index === 0 && !hasStartedBlock) blocks.length = 0;
      hasStartedBlock ||= payload.index !== undefined;
      byIndex.set(payload.index ?? blocks.length, block);
      blocks.push(block);
    }
    const block = payload.type === "content_block_delta" ? byIndex.get(payload.index) : undefined;
    if (!block) continue;
    const { fields } = block;
    const { type, partial_json, citation, ...texts } = asObject(payload.delta);
    block.json += asText(partial_json);
    if (citation) fields.citations = [...asArray(fields.citations), citation];
    for (const [name, text] of Object.entries(texts))
      fields[name] = typeof text === "string" && name !== "signature" ? asText(fields[name]) + text : text;
  }
  const unanswered = [...calls];
  const content = blocks
    // The API rejects an empty text.
    .filter(({ fields }) => fields.type !== "text" || fields.text)
    .map(({ fields, json }) => {
      const id = fields.type === "tool_use" ? unanswered.shift()?.id : fields.id;
      return asText(fields.type).endsWith("tool_use")
        ? { ...fields, id, input: asObject(parseJson(json) ?? fields.input) }
        : fields;
    });
  const results = calls.map(({ id, result }) => ({ type: "tool_result", tool_use_id: id, content: result }));
  return withItems(body, "messages", [
    { role: "assistant", content },
    { role: "user", content: results },
  ]);
}
