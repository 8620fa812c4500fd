/** What a hosted API is known to reject in a request. Servers differ, so each check names those that it holds for. */

import { formatPath } from "../json/tree";
import { asArray, asObject, asText, type JsonObject } from "../json/values";
import type { ModelRequest } from "./request";
import { identifyServer, type Server } from "./servers";

type Path = (string | number)[];

export const REJECTION_RULES = {
  "request/empty-part": [
    "A message has an empty list of calls or an empty text",
    "Leave the empty member or block out.",
  ],
  "request/role-order": [
    "A message has a role that may not come there",
    "Change its role, or put an assistant message before it.",
  ],
  "request/call-id-format": [
    "A call's id has a form that the API rejects",
    "Rewrite the ids of calls and results alike when a history moves between providers.",
  ],
  "request/reasoning-unfollowed": [
    "A reasoning item lacks the item that followed it",
    "Send a response's items back together, or leave the reasoning out too.",
  ],
  "request/signature-missing": [
    "Reasoning or a call is sent without its signature",
    "Send each signature back as it came, and drop other providers' reasoning.",
  ],
  "request/unsupported-parameter": [
    "The request has a parameter that the API rejects",
    "Remove or change the parameter.",
  ],
} as const;

export interface Rejection {
  rule: keyof typeof REJECTION_RULES;
  path: Path;
  message: string;
}

interface Check {
  rule: Rejection["rule"];
  providers: readonly Server[];
  /** The id of the API. */
  api: string;
  /** Follows "PROVIDER rejects". */
  what: string;
  find(body: JsonObject, model: string): Path[];
}

/** The paths of the items of a list that pass a test. */
function items(holder: JsonObject, list: string, test: (item: JsonObject, next?: JsonObject) => unknown): Path[] {
  const all = asArray(holder[list]).map(asObject);
  return all.flatMap((item, at) => (test(item, all[at + 1]) ? [[list, at]] : []));
}

/** The same for a list inside each message. */
function inMessages(body: JsonObject, list: string, test: (item: JsonObject) => unknown): Path[] {
  return asArray(body.messages).flatMap((message, at) =>
    items(asObject(message), list, test).map((path) => ["messages", at, ...path]),
  );
}

const member = (name: string, isRejected: unknown): Path[] => (isRejected ? [[name]] : []);
const isThinking = ({ thinking }: JsonObject): boolean => asObject(thinking).type === "enabled";

const CHECKS: readonly Check[] = [
  {
    rule: "request/empty-part",
    providers: ["OpenAI", "DeepSeek"],
    api: "chat",
    what: "an empty tool_calls",
    find: (body) => items(body, "messages", ({ tool_calls }) => Array.isArray(tool_calls) && tool_calls.length === 0),
  },
  {
    rule: "request/empty-part",
    providers: ["Anthropic"],
    api: "messages",
    what: "a text block with no text",
    find: (body) => inMessages(body, "content", ({ type, text }) => type === "text" && text === ""),
  },
  {
    rule: "request/role-order",
    providers: ["Mistral"],
    api: "chat",
    what: "a tool result that a user message follows",
    find: (body) => items(body, "messages", ({ role }, next) => role === "tool" && next?.role === "user"),
  },
  {
    rule: "request/role-order",
    providers: ["DeepSeek"],
    api: "chat",
    what: "the developer role",
    find: (body) => items(body, "messages", ({ role }) => role === "developer"),
  },
  {
    rule: "request/call-id-format",
    providers: ["Mistral"],
    api: "chat",
    what: "an id that is not nine letters and digits",
    find: (body) => inMessages(body, "tool_calls", ({ id }) => !/^[a-zA-Z0-9]{9}$/.test(asText(id))),
  },
  {
    rule: "request/call-id-format",
    providers: ["Anthropic"],
    api: "messages",
    what: "an id with other than letters, digits, _ and -",
    find: (body) => inMessages(body, "content", ({ type, id }) => type === "tool_use" && !/^[\w-]+$/.test(asText(id))),
  },
  {
    rule: "request/reasoning-unfollowed",
    providers: ["OpenAI"],
    api: "responses",
    what: "a reasoning item that no output follows",
    find: (body) => items(body, "input", ({ type, id }, next) => type === "reasoning" && id && next?.role === "user"),
  },
  {
    rule: "request/signature-missing",
    providers: ["Anthropic"],
    api: "messages",
    what: "a thinking block without a signature",
    find: (body) => inMessages(body, "content", ({ type, signature }) => type === "thinking" && !signature),
  },
  {
    rule: "request/signature-missing",
    providers: ["Gemini"],
    api: "gemini",
    what: "a call of the current turn without a thoughtSignature",
    find: (body, model) => (model.startsWith("gemini-3") ? unsignedCalls(body) : []),
  },
  {
    rule: "request/unsupported-parameter",
    providers: ["OpenAI"],
    api: "chat",
    what: "max_tokens for this model, which takes max_completion_tokens",
    find: (body, model) => member("max_tokens", body.max_tokens && /^(o\d|gpt-5)/.test(model)),
  },
  {
    rule: "request/unsupported-parameter",
    providers: ["OpenAI"],
    api: "chat",
    what: "stream_options without stream: true",
    find: (body) => member("stream_options", body.stream_options && body.stream !== true),
  },
  {
    rule: "request/unsupported-parameter",
    providers: ["Mistral", "Groq"],
    api: "chat",
    what: "reasoning_content in the history",
    find: (body) => items(body, "messages", ({ reasoning_content }) => reasoning_content),
  },
  {
    rule: "request/unsupported-parameter",
    providers: ["Anthropic"],
    api: "messages",
    what: "a forced call while thinking is enabled",
    find: (body) =>
      member("tool_choice", isThinking(body) && /^(any|tool)$/.test(asText(asObject(body.tool_choice).type))),
  },
];

/** Only the first call of each step is signed, and only steps after the user's last words are checked. */
function unsignedCalls(body: JsonObject): Path[] {
  const partsOf = (content: unknown): JsonObject[] => asArray(asObject(content).parts).map(asObject);
  const start = asArray(body.contents).findLastIndex(
    (content) => asObject(content).role === "user" && partsOf(content).some((part) => "text" in part),
  );
  return items(body, "contents", (content) => {
    const call = partsOf(content).find((part) => part.functionCall ?? part.function_call);
    return call && !(call.thoughtSignature ?? call.thought_signature);
  }).filter(([, at]) => Number(at) > start);
}

/** The first place for each check. Without an address, the provider is told by the model's name. */
export function findRejections({ api, body, model }: ModelRequest, url = ""): Rejection[] {
  const provider = identifyServer({ url, model })?.server;
  return CHECKS.filter((check) => check.api === api.id && provider && check.providers.includes(provider)).flatMap(
    ({ rule, what, find }) => {
      const [path] = find(body, model);
      return path ? { rule, path, message: `${provider} rejects ${what}, as at ${formatPath(path)}.` } : [];
    },
  );
}
