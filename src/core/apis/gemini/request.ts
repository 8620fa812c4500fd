import { withItems, withMembers } from "../../json/format";
import { memoizeShared } from "../../json/sharing-parser";
import type { JsonObject } from "../../json/values";
import {
  asArray,
  asInteger,
  asNumber,
  asObject,
  asText,
  flatten,
  isJsonEqual,
  isObject,
  parseJson,
} from "../../json/values";
import { pluralize } from "../../util/words";
import type { AnsweredTurn } from "../adapter";
import type { HistoryMessage, ModelRequest } from "../request";
import { createAssistantMessage, createHistoryCall, joinText, readLimit, readStop } from "../request";
import type { ToolDefinition } from "../tools";
import { candidatesIn, field, objectsIn, signatureOf } from "./fields";

export const GEMINI_ROUTE = /\/(?:models|tunedModels|endpoints)\/([^?]+?)(?::|%3A)(streamG|g)enerateContent(?:\?|$)/;
/** Recorded responses that end with MAX_TOKENS count up to this many tokens less than the limit. */
const UNCOUNTED_TOKENS = 4;
/** The values that Google documents for a history without real signatures. */
const STAND_IN_SIGNATURE = /^(skip.thought|context.engineering|c2tpcF90aG91Z2h0|Y29udGV4dF9lbmdpbmVlcmluZ)/;

const readContentOnce = memoizeShared(readContent);

const readDeclarations = memoizeShared((tool: JsonObject): ToolDefinition[] =>
  objectsIn(field(tool, "functionDeclarations")).map((declaration) => ({
    name: asText(declaration.name),
    description: asText(declaration.description) || undefined,
    parameters: field(declaration, "parametersJsonSchema") ?? toJsonSchema(declaration.parameters),
    strict: false,
  })),
);

export function readGeminiRequest(body: JsonObject, url = ""): Omit<ModelRequest, "api" | "body"> {
  const [, model = asText(body.model), method] = GEMINI_ROUTE.exec(url) ?? [];
  const config = field(body, "generationConfig");
  const calling = field(field(body, "toolConfig"), "functionCallingConfig");
  const mode = asText(field(calling, "mode")).toUpperCase();
  const names = asArray(field(calling, "allowedFunctionNames")).map(asText);
  const limit = readLimit(asObject(config), ["maxOutputTokens", "max_output_tokens"]);
  const system = joinText(objectsIn(field(field(body, "systemInstruction"), "parts")), "\n");
  const tools = objectsIn(body.tools);
  const isCached = Boolean(field(body, "cachedContent"));
  const history = flatten(objectsIn(body.contents).map(readContentOnce));
  return {
    model,
    pairingFault: isCached ? undefined : findPairingFault(history),
    stream: method ? method === "streamG" : undefined,
    limit: limit && { ...limit, mayExcludeReasoning: true, uncounted: UNCOUNTED_TOKENS },
    n: Math.max(1, asInteger(field(config, "candidateCount")) ?? 1),
    promptCount: 1,
    prompts: [],
    history: [...(system ? [{ role: "system", text: system } as const] : []), ...history],
    tools: tools.flatMap(readDeclarations),
    hasUnnamedTools: isCached || tools.some((tool) => field(tool, "computerUse")),
    toolChoice: {
      mode: mode === "ANY" ? "required" : mode === "NONE" ? "none" : "auto",
      names: names.length > 0 ? names : undefined,
    },
    jsonFormat:
      field(config, "responseMimeType") === "application/json"
        ? {
            schema: field(config, "responseJsonSchema") ?? toJsonSchema(field(config, "responseSchema")),
            strict: false,
          }
        : undefined,
    temperature: asNumber(field(config, "temperature")),
    stop: readStop(field(config, "stopSequences")),
    wantsLogprobs: field(config, "responseLogprobs") === true,
  };
}

/** The API demands as many responses as the turn before has calls. */
function findPairingFault(history: readonly HistoryMessage[]): string | undefined {
  let [calls, results] = [0, 0];
  for (const message of [...history, createAssistantMessage({})]) {
    if (message.role === "tool") results++;
    if (message.role !== "assistant") continue;
    if (results > 0 && results !== calls)
      return `A turn in the history has ${pluralize(calls, "call")} and ${pluralize(results, "functionResponse part")}.`;
    [calls, results] = [(results > 0 ? 0 : calls) + message.calls.length, 0];
  }
  return undefined;
}

/** Converts Gemini's subset of OpenAPI: types are in capitals, `nullable` is a flag, and counts and enums are strings. */
function toJsonSchema(schema: unknown): unknown {
  if (!isObject(schema)) return undefined;
  const convertEach = (members: unknown): JsonObject =>
    Object.fromEntries(Object.entries(asObject(members)).map(([name, each]) => [name, toJsonSchema(each) ?? true]));
  const { type, enum: values, nullable, properties, items, ref, defs, format: _, ...rest } = schema;
  const name = asText(type).toLowerCase();
  const converted: Record<string, unknown> = {
    ...rest,
    type: /^(|type_unspecified)$/.test(name) ? undefined : name,
    enum: Array.isArray(values)
      ? values.map((value) => (/^(integer|number)$/.test(name) ? Number(value) : value))
      : undefined,
    properties: properties && convertEach(properties),
    items: toJsonSchema(items),
    anyOf: field(schema, "anyOf") && objectsIn(field(schema, "anyOf")).map(toJsonSchema),
    $ref: asText(ref).replace("#/defs/", "#/$defs/") || rest.$ref,
    $defs: (defs ?? rest.$defs) && convertEach(defs ?? rest.$defs),
  };
  for (const bound of ["minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties"])
    converted[bound] = field(schema, bound) && Number(field(schema, bound));
  const { $defs, ...own } = Object.fromEntries(
    Object.entries(converted).filter(([, value]) => value !== undefined && value !== null),
  );
  return { ...(nullable === true ? { anyOf: [own, { type: "null" }] } : own), ...($defs ? { $defs } : {}) };
}

function readContent({ role, parts: given }: JsonObject): HistoryMessage[] {
  const parts = objectsIn(given);
  const text = joinText(parts.filter(({ thought }) => !thought));
  if (role === "model")
    return [
      createAssistantMessage({
        // SDKs keep each chunk of a stream as a content of its own.
        isPartOfTurn: true,
        content: text,
        // Thoughts are summaries, which need not go back. The signatures carry the reasoning.
        hasReasoning: true,
        calls: parts
          .flatMap((part) => objectsIn(field(part, "functionCall")))
          .map(({ id, name, args }) => createHistoryCall(id, name, args ?? {})),
        signatures: parts
          .map(signatureOf)
          .filter((signature) => signature !== "" && !STAND_IN_SIGNATURE.test(signature)),
      }),
    ];
  const results = parts
    .flatMap((part) => objectsIn(field(part, "functionResponse")))
    .map(({ response }): HistoryMessage => ({ role: "tool", text: JSON.stringify(response ?? {}) }));
  return results.length > 0 && text === "" ? results : [...results, { role: "user", text }];
}

/** Each part goes back with the signature that it came with. */
export function buildNextGeminiRequest({ body, payloads, choice, message, calls }: AnsweredTurn): string {
  const parts: Record<string, unknown>[] = [];
  const idAt = (at: number): string | undefined => message.calls[at]?.id || undefined;
  let callCount = 0;
  for (const candidate of payloads.flatMap((payload) => candidatesIn(payload, choice))) {
    for (const part of objectsIn(asObject(candidate.content).parts)) {
      const { functionCall: _, function_call: __, ...rest } = part;
      const given = field(part, "functionCall");
      const call = asObject(given).name ? calls[callCount] : undefined;
      const last = parts.at(-1);
      if (call)
        parts.push({
          functionCall: { id: idAt(callCount++), name: call.name, args: asObject(parseJson(call.arguments)) },
          ...rest,
        });
      else if (given) Object.assign(last ?? {}, rest);
      else if (signatureOf(part) || typeof part.text !== "string") parts.push({ ...part });
      else if (typeof last?.text === "string" && last.thought === part.thought && !signatureOf(last))
        last.text += part.text;
      else if (part.text !== "") parts.push({ ...part });
    }
  }
  const results = calls.map(({ name, result }, at) => {
    const value = parseJson(result);
    return { functionResponse: { id: idAt(at), name, response: isObject(value) ? value : { output: result } } };
  });
  const contents = asObject(parseJson(body)).contents;
  // A lone content may have no role, which a conversation needs.
  const listed = objectsIn(contents).map((content) => ({ role: "user", ...content }));
  const earlier = isJsonEqual(listed, contents) ? body : withMembers(body, { contents: listed });
  return withItems(earlier, "contents", [
    { role: "model", parts },
    { role: "user", parts: results },
  ]);
}
