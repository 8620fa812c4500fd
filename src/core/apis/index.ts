import type { JsonObject } from "../json/values";
import type { Api, Fragment } from "./adapter";
import { chat } from "./chat";
import { completions } from "./completions";
import type { ModelRequest } from "./request";
import { responses } from "./responses";

/** In the order they are asked. */
export const APIS: readonly Api[] = [chat, responses, completions];

/** What is assumed of an exchange until something shows its API. */
export const DEFAULT_API: Api = chat;

export function apiOfUrl(url: string): Api | undefined {
  const path = url.replace(/[?#].*/s, "").replace(/\/$/, "");
  return APIS.find((api) => api.matchesPath(path));
}

export function apiOfRequest(body: JsonObject): Api | undefined {
  return APIS.find((api) => api.matchesRequest(body));
}

export function apiOfPayload(payload: JsonObject): Api | undefined {
  return APIS.find((api) => api.matchesPayload(payload));
}

/** Like `apiOfPayload`, and a list of choices that shows no more counts as the default API's. */
export function likelyApiOf(payload: JsonObject): Api | undefined {
  return apiOfPayload(payload) ?? (Array.isArray(payload.choices) ? DEFAULT_API : undefined);
}

/** Reads a request by the API of its address, unless the body is plainly another's. */
export function readRequest(body: JsonObject, url = ""): ModelRequest {
  const addressed = apiOfUrl(url);
  const api = addressed?.matchesRequest(body) ? addressed : (apiOfRequest(body) ?? addressed ?? DEFAULT_API);
  return { api, body, ...api.readRequest(body, url) };
}

/** Whether a printed value is a request, and not just any object with a member named `input`. */
export function isPrintedRequest(value: JsonObject): boolean {
  return apiOfRequest(value) !== undefined && (typeof value.model === "string" || Array.isArray(value.messages));
}

/** The API of a printed value that says by itself that it is a response or a piece of one. */
export function apiOfPrinted(value: JsonObject): Api | undefined {
  return "usage" in value || "prompt_filter_results" in value ? likelyApiOf(value) : apiOfPayload(value);
}

export function wrapFragment(value: JsonObject, className: string): (Fragment & { api: Api }) | undefined {
  for (const api of APIS) {
    const fragment = api.wrapFragment?.(value, className);
    if (fragment) return { ...fragment, api };
  }
  return undefined;
}

// Where Deltascope itself writes a request or a stream, it uses Chat, which every server speaks.
export { promptBody } from "./chat/request";
export { ChatStreamWriter } from "./chat/write";
export { alternativesOf } from "./openai/tokens";
