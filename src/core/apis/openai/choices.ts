import { asArray, asInteger, asObject, asText, isObject, type JsonObject, typeName } from "../../json/values";
import type { Api, PayloadInfo, ResponseState } from "../adapter";
import type { ChoiceSink, DeltaSink, Finish } from "../deltas";
import { errorIn } from "../errors";
import { readUsage } from "./common";
import { readTokens } from "./tokens";

type ChoiceReader = (choice: JsonObject, sink: ChoiceSink, isStream: boolean) => void;

const MEANINGS = new Map<string, Finish["meaning"]>([
  ["stop", "stop"],
  ["length", "length"],
  ["tool_calls", "tool_calls"],
  ["function_call", "tool_calls"],
  ["content_filter", "content_filter"],
  ["error", "error"],
]);

/** Decodes the envelope that Chat and Completions share: an id, a list of choices, usage. */
export function createChoicesDecoder(readChoice: ChoiceReader): Api["createDecoder"] {
  return (sink) => (payload, isStream) => {
    const { choices, usage } = payload;
    sink.envelope(asText(payload.id), asText(payload.model));
    if (!Array.isArray(choices)) sink.flaw("bad-shape", `choices is ${typeName(choices)}, not an array`);
    else {
      for (let position = 0; position < choices.length; position++) {
        const choice: unknown = choices[position];
        if (!isObject(choice)) {
          sink.flaw("bad-shape", `a choice is ${typeName(choice)}, not an object`);
          continue;
        }
        const target = createChoiceSink(choice.index, position, sink);
        readChoice(choice, target, isStream);
        const tokens = readTokens(choice);
        if (tokens.length > 0) target.tokens(tokens);
        if (choice.finish_reason !== null && choice.finish_reason !== undefined) readFinish(choice, target);
        const error = choice.error ? errorIn(choice) : describeNativeError(choice);
        if (error !== undefined) sink.error(error);
      }
    }
    if (isObject(usage)) sink.usage(readUsage(usage));
  };
}

/** OpenRouter passes on the provider's own finish reason, which may be all that explains a failure. */
function describeNativeError({ finish_reason, native_finish_reason: native }: JsonObject): string | undefined {
  const isTelling = finish_reason === "error" && typeof native === "string" && native !== "error";
  return isTelling ? `native_finish_reason is ${native}` : undefined;
}

function createChoiceSink(declared: unknown, position: number, sink: DeltaSink): ChoiceSink {
  const index = asInteger(declared);
  if (index !== undefined && index >= 0) return sink.choice(index);
  const target = sink.choice(position);
  target.flaw("choice-index", `its index is ${index ?? typeName(declared)}`);
  return target;
}

function readFinish(choice: JsonObject, sink: ChoiceSink): void {
  const reason = choice.finish_reason;
  if (reason === "") {
    sink.flaw("empty-finish", "");
    return;
  }
  const said = typeof reason === "string" ? reason : JSON.stringify(reason);
  // vLLM sends stop_reason, SGLang matched_stop.
  const matched = choice.stop_reason ?? choice.matched_stop ?? "";
  sink.finish({ said, meaning: MEANINGS.get(said) ?? "unknown", matchedStop: matched !== "" });
}

export function getFirstChoice({ choices }: JsonObject): JsonObject {
  return asObject(asArray(choices)[0]);
}

export function describeChoices(payload: JsonObject): PayloadInfo {
  const choice = getFirstChoice(payload);
  const { role, content, reasoning_content, reasoning, tool_calls } = asObject(choice.delta ?? choice.message);
  const call = asObject(asArray(tool_calls)[0]);
  const { name, arguments: args } = asObject(call.function);
  // Some servers put the role on every chunk, even that of a second call. Azure opens with a chunk of filter results.
  const opens =
    (Boolean(role) && !choice.finish_reason && !choice.index && !call.index) || "prompt_filter_results" in payload;
  return {
    isChunk: isChunk(payload, choice),
    id: asText(payload.id),
    opens: opens || ("text" in choice ? undefined : false),
    closes: Boolean(choice.finish_reason),
    mayEndStream: "delta" in choice && "message" in choice,
    choice: choice.index ?? 0,
    // A call that opens another choice is a known fault, and not the sign of an excerpt.
    continuesChoice: choice.delta !== undefined && !role && !tool_calls ? (choice.index ?? 0) : undefined,
    text: asText(content) + asText(reasoning_content ?? reasoning) + asText(name) + asText(args) + asText(choice.text),
  };
}

function isChunk(payload: JsonObject, choice: JsonObject): boolean | undefined {
  // Perplexity sends both members in both forms, and Go servers leave the unused one empty.
  if ("delta" in choice)
    return !choice.finish_reason || hasOutput(asObject(choice.delta)) || !hasOutput(asObject(choice.message));
  if ("message" in choice) return false;
  if (asText(payload.object).endsWith("chunk")) return true;
  if (payload.object === "chat.completion") return false;
  // The two forms of a legacy completion look alike.
  return "text" in choice && choice.finish_reason ? undefined : Array.isArray(payload.choices);
}

export function startsNextChoices(payload: JsonObject, current: ResponseState): boolean {
  const { pasted } = current;
  const id = asText(payload.id);
  if (id === current.id && !current.isDone && !current.isComplete && !pasted) return false;
  const choice = getFirstChoice(payload);
  const kind = isChunk(payload, choice);
  if (current.isComplete && kind !== true) return id !== current.id || !("text" in choice);

  const delta = asObject(choice.delta);
  const opens = pasted ? describeChoices(payload).opens === true : Boolean(delta.role) && !choice.finish_reason;
  // Ollama opens with a role beside its first piece of reasoning.
  const isOnlyRole = opens && Boolean(delta.role) && (pasted ? !hasOutput(delta) : !delta.content && !delta.tool_calls);
  const hasChoice = "delta" in choice || "text" in choice;
  const hasNewId = id !== "" && id !== current.id;
  const isPreamble = "prompt_filter_results" in payload;
  if (current.isDone) return isOnlyRole || isPreamble || (hasNewId && hasChoice) || (opens && pasted !== undefined);
  if (current.isComplete || current.isFinished)
    return pasted ? isOnlyRole || (hasNewId && hasChoice) : isPreamble || (hasNewId && (opens || Boolean(choice.text)));
  if (current.hasError) return hasNewId && opens;
  // Deltas that were pasted without their envelope have no id.
  if (pasted) return id === "" && isOnlyRole && !pasted.lastOpened;
  // A cut stream may be followed by its retry. Some servers, though, give each chunk an id of its own.
  return hasNewId && isOnlyRole && current.eventCount > 1 && !current.hasChangedId;
}

export const OUTPUT_MEMBERS: readonly string[] = [
  "content",
  "tool_calls",
  "function_call",
  "reasoning_content",
  "reasoning",
  "refusal",
];

export function hasOutput(message: JsonObject): boolean {
  return OUTPUT_MEMBERS.some((name) => (Array.isArray(message[name]) ? message[name].length > 0 : message[name]));
}

export const COMPLETION_OBJECT = /^(text_completion|completion\.chunk)$/;
