import { withMember } from "../endpoint/request-body";
import { asObject, type JsonObject, parseJson } from "../json/values";
import { apiOfRequest } from "../shapes/apis";

/** Sets members of a request body and leaves the rest as written, so that large numbers and key order survive. */
export function withMembers(body: string, members: JsonObject): string {
  return Object.entries(members).reduce((text, [name, value]) => withMember(text, name, value), body);
}

/** Greedy decoding. It needs no seed, which several APIs would reject. */
export function pinned(body: string): string {
  return withMember(body, "temperature", 0);
}

/** Servers reject `stream_options` on a unary request, and Responses has no `include_usage`. */
export function withStreaming(body: string, stream: boolean): string {
  const request = asObject(parseJson(body));
  if (!stream) return withMembers(body, { stream, ...("stream_options" in request && { stream_options: null }) });
  const options = { ...asObject(request.stream_options), include_usage: true };
  return withMembers(body, { stream, ...(apiOfRequest(request) !== "responses" && { stream_options: options }) });
}
