import { version as providerVersion } from "@ai-sdk/openai/package.json";
import { asInteger, asObject, asText, type JsonObject } from "../../json/values";
import type { Api } from "../adapter";
import { encodeTypedEvent, openaiClients, openaiRoute, withStreamOptions } from "../openai/common";
import { ResponsesDecoder } from "./decode";
import { nextResponsesRequest, readResponsesRequest } from "./request";
import { RESPONSES_RULES } from "./rules";

const isEvent = ({ type }: JsonObject): boolean => asText(type).startsWith("response.");

/** OpenAI's Responses. */
export const responses: Api = {
  id: "responses",
  ...openaiRoute("responses"),
  matchesRequest: (body) => "input" in body || "previous_response_id" in body,
  matchesPayload: (payload) =>
    isEvent(payload) || payload.object === "response" || (Array.isArray(payload.output) && "status" in payload),
  describe: (payload) => ({
    isChunk: isEvent(payload),
    id: asText(payload.id ?? asObject(payload.response).id ?? payload.item_id ?? asObject(payload.item).id),
    opens: payload.type === "response.created",
    closes: /^response\.(completed|incomplete|failed)$/.test(asText(payload.type)),
    sequence: asInteger(payload.sequence_number) ?? null,
    text: asText(payload.delta),
  }),
  startsNext: ({ type }, { isComplete, hasChoice }) =>
    type === undefined ? isComplete : type === "response.created" && hasChoice,
  createDecoder(sink) {
    const decoder = new ResponsesDecoder(sink);
    return (payload, isStream) => decoder.read(payload, isStream);
  },
  readRequest: readResponsesRequest,

  rules: RESPONSES_RULES,
  endMarker: "response.completed, .incomplete or .failed",
  separateEndMarker: false,
  allowsUnknownEvents: true,
  hasRoles: false,
  hasFinishReason: false,
  rawText: false,
  words: { stop: "completed", length: "incomplete" },

  withStreaming: withStreamOptions,
  nextRequest: nextResponsesRequest,
  encodeEvent: encodeTypedEvent,
  clients: (stream) =>
    openaiClients(
      stream ? "responses.stream().finalResponse()" : "responses.create()",
      `@ai-sdk/openai ${providerVersion}`,
      stream,
    ),
};
