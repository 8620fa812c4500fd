import type { JsonObject } from "../json/values";
import type { Api } from "../shapes/apis";

export type TextChannel = "content" | "reasoning" | "refusal";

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
  /** The same in the terms of chat: `completed` is `stop`, `function_call` is `tool_calls`. */
  meaning: "stop" | "length" | "tool_calls" | "content_filter" | "error" | "unknown";
  /** The server named the stop sequence or token that ended it. */
  matchedStop: boolean;
}

export interface Usage {
  sent: unknown;
  prompt?: number;
  completion?: number;
  total?: number;
  reasoning?: number;
  cached?: number;
  rejectedPrediction?: number;
}

/** Departures from an API that only its own module can see. The rules decide what they amount to. */
export type ProtocolFlaw =
  | "bad-json"
  | "after-done"
  | "bad-shape"
  | "choice-index"
  | "empty-finish"
  | "invalid-utf8"
  | "event-order"
  | "id-mismatch"
  | "done-mismatch"
  | "sequence";

export interface ChoiceSink {
  role(role: string): void;
  /** `field` is where the wire had it, such as `reasoning_content`. */
  text(channel: TextChannel, field: string, text: string): void;
  call(piece: CallPiece): void;
  /** The whole arguments of a call, sent again at its end and not as they were streamed. */
  restateCall(slot: object, args: string): void;
  tokens(tokens: readonly Token[]): void;
  /** Output that is neither text nor a call: audio, an image, a tool that the server runs. */
  otherOutput(kind: string): void;
  finish(finish: Finish): void;
  flaw(flaw: ProtocolFlaw, detail: string): void;
}

/** Where a protocol module puts what one frame said. Nothing passed in may be kept: payloads are reused. */
export interface DeltaSink {
  envelope(id: string, model: string): void;
  choice(index: number): ChoiceSink;
  usage(usage: Usage): void;
  error(message: string): void;
  /** An event that is worth a row but carries no output. */
  note(label: string): void;
  /** The stream's own end marker. */
  done(): void;
  /** The stream was picked up part-way. */
  lose(loss: "events"): void;
  flaw(flaw: ProtocolFlaw, detail: string): void;
}

/** What differs between the APIs for the rules, which never ask which one spoke. */
export interface Dialect {
  api: Api;
  /** What ends a stream, in words. */
  endMarker: string;
  /** The end marker is a frame of its own, after the finish. */
  separateEndMarker: boolean;
  /** Each choice starts with a role. */
  hasRoles: boolean;
  /** The finish says whether there were calls. */
  announcesCalls: boolean;
  /** The text is the model's own, unparsed, so markup in it is no leak. */
  rawText: boolean;
  /** The server's words for a whole answer and for one cut at the limit. */
  words: { stop: string; length: string };
}

export interface Protocol {
  read(payload: JsonObject, sink: DeltaSink, isStream: boolean): void;
}
