import { replaceValues } from "../json/edit";
import { asText, parseJson, typeName } from "../json/values";
import type { TextBuffer } from "../util/text-buffer";
import type { ModelRequest } from "./request";
import type { ToolDefinition } from "./tools";

/** `transcript` is that of audio. `recovered` is a whole text that an event restates, where the trace lacks its start. */
export type TextChannel = "content" | "reasoning" | "refusal" | "transcript" | "recovered";

/** Part of a tool call. Empty strings mean absent. */
export interface CallPiece {
  /** The `index` of a chat delta, which may be absent or wrong; or an object that surely stands for one call. */
  slot: number | undefined | object;
  id: string;
  /** `function`, `custom`, or `legacy` for a `function_call`, which has neither id nor type. */
  type: string;
  name: string;
  arguments: string;
  /** What `arguments` was, if not a string. */
  argumentsType?: string;
  namespace?: string;
  /** The name was sent, as an empty string. */
  hasEmptyName?: boolean;
}

export interface Token {
  /** Undefined where only an id was sent. */
  text?: string;
  id?: number;
  logprob?: number;
  bytes?: readonly unknown[];
  /** The alternatives in the server's own shape: `alternativesOf` reads them when someone looks. */
  top?: unknown;
}

export interface Finish {
  /** The server's own word: a `finish_reason`, or a Responses status. */
  said: string;
  /** The same in the terms of chat: `completed` is `stop`, `function_call` is `tool_calls`. `other` is defined by the API, and has no match in Chat. */
  meaning: "stop" | "length" | "tool_calls" | "content_filter" | "error" | "other" | "unknown";
  /** The server named the stop sequence or token that ended it. */
  matchedStop: boolean;
}

export interface Usage {
  sent: unknown;
  prompt?: number;
  completion?: number;
  total?: number;
  reasoning?: number;
  /** The prompt tokens that were read from the cache, and those that the server says it has stored there. */
  cached?: number;
  cacheWritten?: number;
  rejectedPrediction?: number;
}

/** Departures from an API that only a decoder can see: one that general rules judge, or the id of the API's own rule. */
export type ProtocolFlaw = "bad-shape" | "choice-index" | "empty-finish" | `${string}/${string}`;

export type BlockKind = TextChannel | "call" | "other";

export interface ChoiceSink {
  role(role: string): void;
  /** `field` is where the wire had it, such as `reasoning_content`. Returns what the text was appended to, unless it is empty. */
  text(channel: TextChannel, field: string, text: string): TextBuffer | undefined;
  /** Returns what the piece's arguments were appended to, unless they are empty. */
  call(piece: CallPiece): TextBuffer | undefined;
  /** The content so far only comments on the work, and is not the answer. */
  endCommentary(): void;
  /** Starts a block. Without this, one starts whenever the kind of output changes. */
  openBlock(kind: TextChannel): { signature: string };
  /** Gives the latest block an opaque signature. */
  sign(signature: string): void;
  /** The whole arguments of a call, sent again at its end and not as they were streamed. */
  restateCall(slot: object, args: string): void;
  tokens(tokens: readonly Token[]): void;
  /** Output that is neither text nor a call: audio, an image, a tool that the server runs. */
  otherOutput(kind: string): void;
  finish(finish: Finish): void;
  flaw(flaw: ProtocolFlaw, detail: string): void;
}

/** Where a decoder puts what one frame said. Nothing passed in may be kept: payloads are reused. */
export interface DeltaSink {
  readonly sent?: { url?: string; body?: string };
  /** It was copied from a terminal or a log. */
  readonly isPasted: boolean;
  envelope(id: string, model: string): void;
  loadTools(tools: ToolDefinition[]): void;
  /** What a response repeats of its request, for a trace that lacks it. */
  echoRequest(settings: Pick<ModelRequest, "tools" | "limit">): void;
  choice(index: number): ChoiceSink;
  /** A `partial` usage adds to the one before. Any other replaces it. */
  usage(usage: Usage, partial?: boolean): void;
  error(message: string): void;
  /** An event that is worth a row but carries no output. */
  note(label: string): void;
  /** The stream's own end marker. */
  done(): void;
  /** The stream was picked up part-way. */
  lose(loss: "events"): void;
  flaw(flaw: ProtocolFlaw, detail: string): void;
}

/** A call piece whose arguments are text even where the server sent a JSON value. */
export function createCallPiece(
  slot: CallPiece["slot"],
  id: string,
  type: string,
  name: string,
  value: unknown,
): CallPiece {
  const isText =
    typeof value === "string" || value === null || value === undefined || (Array.isArray(value) && value.length === 0);
  return {
    slot,
    id,
    type,
    name,
    arguments: isText ? asText(value) : JSON.stringify(value),
    argumentsType: isText ? undefined : typeName(value),
  };
}

/** The text of arguments that came as a JSON value. `data` is the frame, which still has the digits of long numbers. */
export function stringifyArguments(value: unknown, data: string): string {
  const text = JSON.stringify(value);
  let written: string | undefined;
  if (/\d{16}|\de\+/.test(text))
    replaceValues(data, (source, path) => {
      if (/^(input|args|arguments)$/.test(String(path.at(-1))) && JSON.stringify(parseJson(source)) === text)
        written ??= source;
      return undefined;
    });
  return written ?? text;
}
