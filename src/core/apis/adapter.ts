import type { Frame, Header } from "../http";
import type { JsonObject } from "../json/values";
import type { Culprit, Severity } from "../public-types";
import type { DeltaSink, Token } from "./deltas";
import type { AssistantMessage, HistoryCall, ModelRequest } from "./request";

/** All that Deltascope knows of one API. Code outside `apis` asks an adapter, and never tests its name. */
export interface Api {
  /** As JSON reports give it. */
  readonly id: string;
  /** The route, as it is shown to the user. */
  readonly route: string;

  matchesPath(path: string): boolean;
  /** For a path that other applications use too: whether a recorded call to it is this API's. */
  confirmsCall?(url: string, contentType: string, response: string): boolean;
  /** Whether a request body has the members that this API requires. */
  matchesRequest(body: JsonObject): boolean;
  /** A member that sets a body apart from those of other APIs that it matches. A weak one may be a server's extension. */
  findMark?(body: JsonObject): { member: string; isWeak?: boolean } | undefined;
  matchesPayload(payload: JsonObject): boolean;
  describe(payload: JsonObject): PayloadInfo;
  /** In a file of responses back to back, whether a payload belongs to the next one. */
  startsNext(payload: JsonObject, current: ResponseState): boolean;
  /** Puts a part of a payload, as people paste it, back into the least envelope that it needs. */
  wrapFragment?(value: JsonObject, className: string): Fragment | undefined;

  /** A decoder for one response. */
  createDecoder(sink: DeltaSink): Decoder;
  /** The tokens of one choice in a payload, with their alternatives. */
  tokensIn(payload: JsonObject, choice: number): Token[];
  readRequest(body: JsonObject, url?: string): Omit<ModelRequest, "api" | "body">;

  /** The rules that only this API has. Its decoder reports them with `flaw`. */
  readonly rules: readonly ApiRule[];
  /** What ends a stream, in words. */
  readonly endMarker: string;
  /** The end marker is an event of its own, after the finish. */
  readonly separateEndMarker: boolean;
  /** Its SDKs throw on `[DONE]`, which gateways add to the streams of every API. */
  readonly rejectsDone?: boolean;
  /** How its maker's models start a call that the server failed to parse. */
  readonly leakedCall?: RegExp;
  /** Events of an unknown type are legal. */
  readonly allowsUnknownEvents: boolean;
  /** A delta that only adds text leaves the decoder as it was, so a run of them need not be decoded one by one. */
  readonly hasPlainDeltas?: boolean;
  /** Each choice starts with a role. */
  readonly hasRoles: boolean;
  /** The response has a finish reason, and not only a status. */
  readonly hasFinishReason: boolean;
  /** The text is the model's own, unparsed, so markup in it is no leak. */
  readonly rawText: boolean;
  /** Calls need no ids, and results are paired with them by order or name. */
  readonly hasOptionalCallIds?: boolean;
  readonly words: FinishWords;

  /** An endpoint keeps its route, because neither a request's body nor the list of models would be found without it. */
  readonly needsRoute?: boolean;
  /** The environment variables that point its SDKs at a server with this origin. */
  baseUrlVariables(origin: string): Record<string, string>;
  /** Matches the base URL of a server that is known to speak it, and `only` if that server speaks no OpenAI API there. */
  readonly knownServers?: { only?: RegExp; also?: RegExp };
  /** The base URL's path, given a path that `matchesPath`. */
  basePathOf(path: string): string;
  /** The path of a request, with any query. `typed` is the route that the user gave, if it is this API's. */
  pathFor(basePath: string, body: JsonObject, typed?: string): string;
  /** For an API that has the model and streaming in its URL. A request file holds them as `model` and `stream`. */
  readonly urlSettings?: readonly string[];
  /** The headers that the API needs, with the key if there is one. */
  headersFor(key: string | undefined, host: string): Header[];
  /** A request that asks a model one thing. */
  promptRequest(model: string, prompt: string): JsonObject;
  /** The same request, streamed or not. */
  withStreaming(body: string, stream: boolean): string;
  /** The same request with greedy decoding. It needs no seed, which several APIs would reject. */
  withZeroTemperature(body: string): string;
  /** The request that continues a response's calls. Absent for an API that has none. */
  nextRequest?(turn: AnsweredTurn): string;
  /** Frames the payload of a stream's event, for a trace that has lost its framing. */
  encodeEvent(data: string, name: string): string;
  readonly streamType: string;
  /** How its streams may be framed. */
  readonly framings: readonly Frame["framing"][];

  /** The client libraries that speak it. `apis/sdks.ts` runs them. */
  clients(stream: boolean): Library[];
  /** The ways to get what the model wrote before the server parsed it. */
  readonly raw?: RawAccess;
}

/** The API's finish reasons, and the member that holds them. */
export interface FinishWords {
  member: string;
  stop: string;
  length: string;
  /** Absent where the finish does not say whether there were calls. */
  toolCalls?: string;
  legacyCall?: string;
  /** `stop` is right after a call that the request forced. */
  mayStopAfterForcedCall?: boolean;
}

/** What an importer needs to know of a payload to tell which response it belongs to. */
export interface PayloadInfo {
  /** It is a piece of a stream. Undefined where a piece and a complete response look alike. */
  isChunk: boolean | undefined;
  /** The id of its response or, failing that, of an item in the response. */
  id: string;
  /** It may be the first of its response. Undefined where the first looks like any other. */
  opens: boolean | undefined;
  closes: boolean;
  /** It looks like a complete response, and so does the last chunk of some streams. */
  mayEndStream?: boolean;
  /** Its number in the stream, for APIs whose events mostly do not name their response. */
  sequence?: number | null;
  /** The choice that it continues without opening it. */
  continuesChoice?: unknown;
  choice?: unknown;
  /** Its output, which two printings of it have in common. */
  text: string;
}

/** A response so far, as far as finding its end goes. */
export interface ResponseState {
  id: string;
  eventCount: number;
  /** It came as one complete response, and not as a stream. */
  isComplete: boolean;
  /** It has had its end marker. */
  isDone: boolean;
  isFinished: boolean;
  hasChoice: boolean;
  hasError: boolean;
  hasChangedId: boolean;
  /** A paste may have lost its end markers and ids, so weaker signs count. */
  pasted?: { lastOpened: boolean };
}

/** A choice, a delta or a message without its envelope. `unsure` has a role and text, as either may. */
export interface Fragment {
  kind: "delta" | "message" | "unsure";
  payload: JsonObject;
  /** The payload if an unsure fragment turns out to be a delta. */
  asDelta: JsonObject;
  /** It holds only `content`, as any JSON may. */
  isPlain: boolean;
}

/** Reads one payload of a response into the sink. */
export type Decoder = (payload: JsonObject, isStream: boolean, frame: Pick<Frame, "data" | "name" | "framing">) => void;

export type { Culprit, Severity };

/** The worst first. */
export const SEVERITIES: readonly [Severity, ...Severity[]] = ["error", "warning", "info"];

/** What a rule declares about its findings. */
export interface RuleInfo {
  id: string;
  severity: Severity;
  summary: string;
  /** What goes wrong because of it. */
  breaks: string;
  /** What to do. */
  advice: string;
  culprit: Culprit;
  /** The member of a frame to highlight. */
  member?: string;
  /** It finds that something is left out, which a person who shortens a copy may have done too. */
  isAbsence?: true;
  /** A copy that lacks its first events, or its last, breaks this rule too. */
  brokenByCut?: "start" | "end";
  /** It stays silent on a paste, which may have lost the names of events. */
  needsWire?: boolean;
  /** Rules whose findings on the same choice and call only follow from this one. */
  replaces?: readonly string[];
}

/** A decoder reports the flaw `ID`, or `ID/mild` for a case that the maker's SDK survives, which is a warning. */
export interface ApiRule extends RuleInfo {
  /** A missing event would look the same, so it stays silent on a trace with gaps. */
  needsAllEvents?: boolean;
}

/** A response whose calls have got their results. */
export interface AnsweredTurn {
  /** The request's body, as text and parsed. */
  body: string;
  request: JsonObject;
  responseId: string;
  payloads: JsonObject[];
  choice: number;
  message: AssistantMessage;
  /** The field that the reasoning came in. */
  reasoningField?: string;
  calls: (HistoryCall & { result: string })[];
}

export interface Library {
  /** Its name on npm. */
  client: string;
  version: string;
  /** The AI SDK's provider package, with its version. */
  provider?: string;
  /** What was called. */
  call: string;
}

export interface RawAccess {
  /** What a response's payloads show of one choice before parsing. */
  read(
    payloads: JsonObject[],
    choice: number,
  ): { verbose?: { text: string; prompt: string }; text: string; tokens: Token[] };
  /** The members that ask for token ids, and for logprobs. */
  asksIds: JsonObject;
  asksLogprobs: JsonObject;
  /** The body that asks this API what another API's request asks. */
  translate(request: ModelRequest): JsonObject;
  /** The request with one choice only. */
  withOneChoice(body: string): string;
  /** The id of the API that takes a rendered prompt. */
  promptApi: string;
  /** The body that generates from the rendered prompt, on a route that parses nothing. */
  generateRequest(request: JsonObject, prompt: string, limit: number | undefined): string;
}
