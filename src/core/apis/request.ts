import { asArray, asInteger, asObject, asText, type JsonObject } from "../json/values";
import { memoizeByItem } from "../util/memo";
import type { Api } from "./adapter";
import type { ToolDefinition } from "./tools";

export interface ToolChoice {
  mode: "auto" | "none" | "required";
  /** The only tools allowed, where the request names any. */
  names?: string[];
  /** The setting that allows at most one call, in words. */
  serialSetting?: string;
}

export interface HistoryCall {
  id: string;
  /** As in `CallPiece`. */
  type: string;
  name: string;
  arguments: string;
  /** Its result may come in any later turn. */
  isAsync?: boolean;
}

/** What the model said in one turn: on the wire, or in a later request's history. */
export interface AssistantMessage {
  content: string;
  reasoning: string;
  /** The members that hold the reasoning, where an API has several for it. */
  reasoningFields?: string[];
  calls: HistoryCall[];
  /** The opaque signatures of its blocks, which a client must send back unchanged. */
  signatures: string[];
}

/** One step of a conversation. */
export type HistoryMessage =
  | { role: "system" | "user"; text: string }
  /** `callId` is absent where the API does not pair results with calls by id. */
  | { role: "tool"; text: string; callId?: string }
  | ({
      role: "assistant";
      /** It counts opaque reasoning too. */
      hasReasoning: boolean;
      /** The API spreads a turn over several items, which may also come between calls and their results. */
      isPartOfTurn?: boolean;
      /** Its text as written. If it is the last message, the model goes on from there. */
      prefill?: string;
    } & AssistantMessage);

/** A request of any API, in one form. */
export interface ModelRequest {
  api: Api;
  /** For showing and comparing. Only `apis` reads its members. */
  body: JsonObject;
  model: string;
  /** Undefined where only the URL would say, and it is not known. */
  stream: boolean | undefined;
  /** Tokens allowed for each choice, and the field that says so. */
  limit?: {
    tokens: number;
    field: string;
    mayExcludeReasoning?: boolean;
    /** How many tokens of it the server may use without counting them. */
    uncounted?: number;
  };
  /** Choices for each prompt. */
  n: number;
  /** Sequences generated for each prompt, where that is more than are returned. */
  bestOf?: number;
  promptCount: number;
  /** The rendered prompts of a request that is not a conversation, where they are text. */
  prompts: string[];
  /** Undefined for a request that is not a conversation. */
  history?: HistoryMessage[];
  /** The history's calls to built-in tools, which a client may answer like any other. */
  builtInCallIds?: string[];
  /** How its calls and results break a rule of this API's own, in words. */
  pairingFault?: string;
  tools: ToolDefinition[];
  /** It offers tools that it does not name, so any name may be right. */
  hasUnnamedTools?: boolean;
  toolChoice: ToolChoice;
  /** The schema is absent where any JSON object will do. */
  jsonFormat?: { schema?: unknown; strict: boolean };
  temperature?: number;
  stop: string[];
  /** Whether the chat template is told to switch thinking on, if it is told. */
  thinking?: boolean;
  wantsLogprobs?: boolean;
  /** It asks for usage in a stream, which would not have it otherwise. */
  wantsUsage?: boolean;
  /** The response starts with the prompt. */
  echoesPrompt?: boolean;
  keepsStopText?: boolean;
  keepsSpecialTokens?: boolean;
  /** Earlier turns or tools are kept on the server, so the request does not show them all. */
  storedState?: { responseId?: string; conversationId?: string };
}

export function createAssistantMessage(
  fields: Partial<Extract<HistoryMessage, { role: "assistant" }>>,
): HistoryMessage {
  return { role: "assistant", content: "", reasoning: "", hasReasoning: false, calls: [], signatures: [], ...fields };
}

export function createHistoryCall(id: unknown, name: unknown, value: unknown, type = "function"): HistoryCall {
  const text = typeof value === "string" ? value : value === undefined || value === null ? "" : JSON.stringify(value);
  return { id: asText(id), type, name: asText(name), arguments: text };
}

/** A text, or the texts of a list of parts. */
export function joinText(content: unknown, separator = ""): string {
  if (typeof content === "string") return content;
  return asArray(content)
    .map(asObject)
    .map((part) => joinText(part.text ?? part.thinking ?? part.summary))
    .join(separator);
}

/** The first of some members that sets a token limit. llama.cpp and Ollama take -1 for none. */
export function readLimit(holder: JsonObject, fields: readonly string[]): ModelRequest["limit"] {
  const field = fields.find((name) => (asInteger(holder[name]) ?? 0) > 0);
  return field === undefined ? undefined : { tokens: holder[field] as number, field };
}

export function readStop(stop: unknown): string[] {
  return (Array.isArray(stop) ? stop : [stop]).map(asText).filter(Boolean);
}

/** The calls that a conversation already holds and that have ids. Kimi's ids, `functions.NAME:N`, count on from them. */
export const historyCallsOf: (request: ModelRequest) => readonly HistoryCall[] = memoizeByItem(({ history = [] }) => {
  const calls: HistoryCall[] = [];
  for (const message of history)
    if (message.role === "assistant") for (const call of message.calls) if (call.type !== "legacy") calls.push(call);
  return calls;
});

export function lastUserTextOf({ history }: ModelRequest): string {
  const last = history?.findLast(({ role }) => role === "user");
  return last?.role === "user" ? last.text : "";
}
