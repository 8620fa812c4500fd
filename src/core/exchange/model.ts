import type { Api, Culprit, Severity } from "../apis/adapter";
import type { BlockKind, Finish, ProtocolFlaw, Usage } from "../apis/deltas";
import type { ModelRequest } from "../apis/request";
import type { ToolDefinition } from "../apis/tools";
import type { Frame, RequestRecord, ResponseHead } from "../http";
import type { JsonScanner } from "../json/scanner";
import type { JsonTree } from "../json/tree";
import type { Formats } from "../parsers/format";
import type { Redactor } from "../redact/redactor";
import type { SchemaTarget } from "../schema/targets";
import type { Ending, ExchangeStart, Loss, NetworkRead } from "../trace/types";
import type { FrameIndex } from "./frames";
import type { RenderedPrompt } from "./prompt";
import type { TokenLog } from "./token-log";
import type { DeltaTrack } from "./track";

/** One request and its response, up to the event last read. Only `exchange/` writes these types. */
export interface Exchange {
  readonly api: Api;
  readonly frames: FrameIndex;
  readonly output: Output;
  readonly flaws: Flaws<ExchangeFlaw>;
  readonly redactor: Redactor;
  /** The request as sent, without its credentials. */
  readonly sent?: RequestRecord;
  /** What the request asks for, if its body is known and is a JSON object. */
  readonly request?: ModelRequest;
  /** What the trace's container says of it. */
  readonly origin: Pick<
    ExchangeStart,
    | "startedAt"
    | "line"
    | "bodyError"
    | "rawModelText"
    | "copiedText"
    | "mayBeCopy"
    | "isRequestCut"
    | "isFromHistory"
    | "pastedTools"
    | "errorText"
    | "only"
    | "preflight"
  >;
  readonly contextLength?: number;
  /** The request's tools, or those that the user gave a trace without any. */
  readonly tools: readonly ToolDefinition[];
  /** The server that the user wants the request's tools checked for. */
  readonly target?: SchemaTarget;
  /** With a request or tools, the data of the first event and of the last few, which may show the server. */
  readonly edgeData: readonly string[];
  /** The user's own descriptions of model formats. */
  readonly formats?: Formats;
  /** Undefined if the request is unknown or is not a conversation. */
  readonly turn?: Turn;
  /** In an exported page, the results of the analysis that was made before the export. */
  readonly saved?: SavedAnalysis;
  readonly losses: ReadonlySet<Loss>;
  readonly response?: ResponseHead;
  readonly framing?: Frame["framing"];
  readonly stream: boolean;
  readonly id: string;
  readonly model: string;
  readonly lastUsage?: Usage & { event: number };
  readonly doneEvent?: number;
  /** The events before which the trace has lost some. */
  readonly gapEvents: readonly number[];
  /** Tools beyond the request's, which need not be all: from a tool search, the response's echo, or the paste. */
  readonly loadedTools: readonly ToolDefinition[];
  /** The token limit that a response states, where its request is not known. */
  readonly echoedLimit?: ModelRequest["limit"];
  /** What raw output has shown of the trace's exchanges, by `keyOf`. */
  readonly rawOutputs?: Readonly<Record<string, RawVerdict | { available: false }>>;
  /** The prompts that a server has rendered for the trace's exchanges, by `keyOf`. */
  readonly prompts?: Readonly<Record<string, RenderedPrompt>>;
  /** Undefined while the response is still arriving or loading. */
  readonly ending?: Ending;
  /** Some frame plainly belongs to a supported API. */
  readonly recognised: boolean;
  /** The first frame that belongs to no supported API, in words. */
  readonly foreign?: { description: string; isJson: boolean; isResponse?: boolean };
  /** How many choices the request asks for. */
  readonly expectedChoices?: number;
  /** The HTTP status is an error or a redirect. */
  readonly isHttpError: boolean;
  /** The recording stopped early or leaves out the end, so a truncated frame is nobody's fault. */
  readonly isExcerpt: boolean;
  /** It was copied from a terminal or a log. */
  readonly isPasted: boolean;
  /** Some of what the server sent is not in the trace, or could not be read. */
  readonly hasGaps: boolean;
  hasLost(loss: Loss): boolean;
  /** The body as it crossed the network, if the trace keeps that and it holds no credential. */
  reads(): AsyncIterable<NetworkRead> | undefined;
  /** The line of the trace file that shows an event. */
  lineOf(event: number): number;
}

/** The deltas of a response, indexed by track and by event. */
export interface Output {
  /** The last event read. */
  readonly event: number;
  readonly tracks: readonly DeltaTrack[];
  readonly choices: readonly Choice[];
  readonly choiceCount: number;
  readonly allFinished: boolean;
  findChoice(index: number): Choice | undefined;
  /** The tracks that an event added to, in order. */
  tracksAt(event: number): DeltaTrack[];
  deltasAt(event: number): { track: DeltaTrack; delta: number }[];
}

/** One of a response's alternative messages. */
export interface Choice {
  readonly index: number;
  /** Where it first appeared. */
  readonly event: number;
  /** Content, reasoning and refusal, in order of first appearance. */
  readonly texts: readonly DeltaTrack[];
  readonly content?: DeltaTrack;
  readonly reasoning?: DeltaTrack;
  readonly refusal?: DeltaTrack;
  readonly calls: readonly Call[];
  readonly blocks: readonly Readonly<Block>[];
  /** Where the content's commentary ends, and the answer itself starts. */
  readonly answerStart: number;
  readonly tokenLog: TokenLog;
  readonly flaws: Flaws<ChoiceFlaw>;
  readonly otherOutputs: ReadonlySet<string>;
  readonly roleEvent?: number;
  readonly firstOutputEvent?: number;
  /** Rules judge the first finish. A client that assembles the stream keeps the last. */
  readonly firstFinish?: Finish & { event: number };
  readonly lastFinish?: Finish;
}

/** A run of one kind of output. A choice's blocks are in the order that the model wrote them. */
export interface Block {
  kind: BlockKind;
  event: number;
  /** Opaque. A client must send it back unchanged. */
  signature: string;
}

/** One tool call, as the wire gave it. */
export interface Call {
  /** Among the choice's calls, in order of first appearance. */
  readonly position: number;
  /** Where it opened. */
  readonly event: number;
  readonly id: string;
  readonly type: string;
  readonly name: string;
  readonly namespace?: string;
  readonly args: DeltaTrack;
  /** The complete arguments that the server sent at the end, if they differ from those streamed. */
  readonly restatedArguments?: string;
  /** The `index` it was streamed under. */
  readonly wireIndex?: number;
  readonly flaws: Flaws<CallFlaw>;
  /** False for a `custom` tool, which takes free text. */
  readonly takesJson: boolean;
  /** The state of the arguments so far as JSON. Each character is scanned once, on first use. */
  readonly json: JsonScanner;
  /** The positions of the values in the arguments. */
  readonly tree: JsonTree;
}

/** Whom the model's raw text shows to be at fault. */
export interface RawVerdict {
  /** `request` is its token limit. */
  lookAt: Exclude<Culprit, "client"> | "nobody";
  explanation: string;
  /** The rules whose findings take this culprit. */
  settles?: string[];
}

/** Names an exchange so that a note on it does not pass to another one when the file is replaced. */
export function keyOf({ origin: { line, startedAt }, id, frames }: Exchange): string {
  return JSON.stringify([line, startedAt, id, frames.count]);
}

export function renderedPromptOf(exchange: Exchange): RenderedPrompt | undefined {
  return exchange.prompts?.[keyOf(exchange)];
}

export interface SavedAnalysis {
  turn?: Turn;
  findings: {
    ruleId: string;
    severity: Severity;
    culprit: Culprit;
    event: number;
    choice?: number;
    call?: number;
    message: string;
    advice: string;
  }[];
  unchecked: { what: string; why: string; isUnread?: boolean }[];
}

/** An exchange's place in a conversation. */
export interface Turn {
  /** From 1, in order of first request. */
  conversation: number;
  /** From 1. Retries and branches share a number. */
  number: number;
  /** The id of the exchange that it continues or, for a sub-agent's first turn, that started it. */
  parent?: number;
  /** Absent for a first turn, and for the first request to continue its parent. */
  relation?: "retry" | "branch" | "sub-agent";
  /** The start of the user's new message, if the request adds one. */
  question?: string;
  /** The starts of the results of the parent's first few calls, by position, and how many results are new. */
  results: readonly (string | undefined)[];
  resultCount: number;
  changes: readonly Change[];
  /** Absent without a parent, and where the server keeps the history. Null if the parent's request was out of memory. */
  change?: RequestChange | null;
  previous?: PreviousTurn;
}

export type ChangeKind =
  | "appended"
  | "same"
  | "model-changed"
  | "clock"
  | "system-changed"
  | "tools-reordered"
  | "tool-added"
  | "tool-removed"
  | "tool-changed"
  | "keys-reordered"
  | "result-pruned"
  | "arguments-rewritten"
  | "reasoning-removed"
  | "message-edited"
  | "messages-removed"
  | "messages-inserted"
  | "history-compacted";

/** The first place where a request differs from its parent's. */
export interface RequestChange {
  kind: ChangeKind;
  /** Like `messages[0].content` */
  path?: string;
  /** The text around that place, where it is a text. */
  before?: string;
  after?: string;
  /** Characters after that place that could have come from the cache, and those that are gone. */
  repeated?: number;
  removed?: number;
  /** A setting that changed, and that may give another prompt for the same history. */
  setting?: string;
}

/** What the parent turn shows of the server's cache and context. */
export interface PreviousTurn {
  /** Its prompt's tokens. Absent where they include more than the request, as with a server's own tools. */
  prompt?: number;
  /** How many of them the cache could hold afterwards. */
  cacheable?: number;
  /** Some earlier turn of the conversation read from the cache, or wrote to it. */
  hasCached: boolean;
  /** Milliseconds from the end of its response to this request. */
  idle?: number;
  /** How many words users and tools have added since. A word is at least one token. */
  addedWords: number;
  /** The user has spoken since the model reasoned, so a chat template may now leave that reasoning out. */
  mayDropReasoning: boolean;
}

/** How a request's history differs from the response that it continues. */
export interface Change {
  kind:
    | "call-dropped"
    | "call-altered"
    | "arguments-altered"
    | "reasoning-dropped"
    | "reasoning-altered"
    | "signature-dropped"
    | "signature-altered";
  message: string;
  /** The client had good reason, or most servers will not mind. */
  isMild?: boolean;
}

/** A departure from the API that was seen while reading. Rules turn flaws into findings. */
export interface Flaw {
  event: number;
  detail: string;
  /** How often it came, this first time included. */
  count: number;
}

export type Flaws<Kind extends string> = ReadonlyMap<Kind, Flaw>;
type FrameFlaw = "bad-json" | "after-done" | "invalid-utf8" | "lost-data" | "edited" | "unfinished-frame" | "too-deep";
export type ExchangeFlaw =
  ProtocolFlaw | FrameFlaw | "id-changed" | "server-error" | "rejected" | "internal" | "other-api";
export type ChoiceFlaw = ProtocolFlaw | "output-after-finish" | "finish-repeated" | "late-filter";
export type CallFlaw =
  | "index-missing"
  | "index-reused"
  | "header-missing"
  | "id-changed"
  | "name-empty"
  | "name-repeated"
  | "name-split"
  | "not-string";

/** Keeps the first flaw of each kind, so a stream that is wrong a million times costs no more than once. */
export class FlawLog<Kind extends string> extends Map<Kind, Flaw> {
  note(kind: Kind, event: number, detail = ""): void {
    const first = this.get(kind);
    if (first) first.count++;
    else this.set(kind, { event, detail, count: 1 });
  }
}
