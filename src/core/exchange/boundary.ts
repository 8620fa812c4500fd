import { asArray, asObject, asText, type JsonObject } from "../json/values";
import { isStreamPiece } from "../shapes/apis";
import type { Exchange } from "./exchange";

/** In a file of streams back to back, whether a payload belongs to the next answer rather than to this one. */
export function beginsNextAnswer(payload: JsonObject, exchange: Exchange): boolean {
  const { answer, doneEvent, framing } = exchange;
  const id = asText(payload.id);
  if (id === exchange.id && doneEvent === undefined && exchange.stream) return false;
  if (!exchange.recognised) return false;
  if (payload.type !== undefined) return payload.type === "response.created" && answer.findChoice(0) !== undefined;
  const wasWhole = !exchange.stream && framing === "json";
  if (wasWhole && isStreamPiece(payload) !== true) return id !== exchange.id || exchange.dialect.api !== "completions";

  const choice = asObject(asArray(payload.choices)[0]);
  const delta = asObject(choice.delta);
  const opensMessage = Boolean(delta.role) && !choice.finish_reason;
  const isOpeningChunk = opensMessage && !delta.content && !delta.tool_calls;
  const hasNewId = id !== "" && id !== exchange.id;
  // Azure opens with a chunk of filter results and no id.
  const isPreamble = "prompt_filter_results" in payload;
  if (doneEvent !== undefined)
    return isOpeningChunk || isPreamble || (hasNewId && ("delta" in choice || "text" in choice));
  if (wasWhole || answer.allFinished) return isPreamble || (hasNewId && (opensMessage || Boolean(choice.text)));
  if (exchange.flaws.has("server-error")) return hasNewId && opensMessage;
  // A cut stream may be followed by its retry. Some servers, though, give each chunk an id of its own.
  return hasNewId && isOpeningChunk && exchange.frames.count > 1 && !exchange.flaws.has("id-changed");
}
