import type { Frame, RequestRecord, ResponseHead } from "../http/types";
import { isObject, nestsTooDeeply } from "../json/values";
import type { Formats } from "../parsers";
import { APIS } from "../protocol/apis";
import type { ChoiceSink, DeltaSink, Dialect, ProtocolFlaw, Usage } from "../protocol/deltas";
import { type RequestFacts, readRequest } from "../protocol/request";
import type { Redactor } from "../redact/redactor";
import { apiOfRequest, apiOfUrl } from "../shapes/apis";
import type { ToolDefinition } from "../shapes/tools";
import type { Ending, ExchangeStart, Loss, NetworkRead } from "../trace/types";
import { Answer } from "./answer";
import { FlawLog } from "./flaws";
import { FrameIndex } from "./frames";
import type { Turn } from "./turn";

export type ExchangeFlaw = ProtocolFlaw | "id-changed" | "server-error" | "lost-data" | "unfinished-frame" | "too-deep";

/** One request and its answer: all that is known, up to the event last read. */
export class Exchange implements DeltaSink {
  readonly frames: FrameIndex;
  readonly preflight: ResponseHead | undefined;
  /** Why the request's body is missing, if it was sent and could not be kept. */
  readonly bodyError: string | undefined;
  readonly answer = new Answer();
  readonly flaws = new FlawLog<ExchangeFlaw>();
  /** The request as sent, less its credentials. */
  readonly sent: RequestRecord | undefined;
  /** What the request asks for, if its body is known and is a JSON object. */
  readonly request: RequestFacts | undefined;
  readonly startedAt: string | undefined;
  readonly line: number;
  /** It is no answer of an API, only text that a model wrote. */
  readonly isRawModelText: boolean;
  dialect: Dialect;
  readonly recordedContextLength: number | undefined;
  contextLength: number | undefined;
  /** The request's tools, or those that the user gave a trace without one. */
  tools: readonly ToolDefinition[];
  /** The user's own descriptions of model formats. */
  formats: Formats | undefined;
  /** Its place in a conversation. Undefined without a Chat or Responses request. */
  turn: Turn | undefined;
  response: ResponseHead | undefined;
  framing: Frame["framing"] | undefined;
  stream = false;
  id = "";
  model = "";
  lastUsage: (Usage & { event: number }) | undefined;
  doneEvent: number | undefined;
  /** Undefined while the answer is still arriving or loading. */
  ending: Ending | undefined;
  /** Some frame was plainly of one of the three APIs. */
  recognised = false;
  /** What the first frame that was none of theirs looked like, in words. */
  foreign: { description: string; isJson: boolean; isResponse?: boolean } | undefined;
  private readonly losses: Set<Loss>;

  private readonly wireReads: ExchangeStart["reads"];

  constructor(
    start: ExchangeStart,
    readonly redactor: Redactor,
  ) {
    this.frames = new FrameIndex(start.body, redactor);
    this.wireReads = start.reads;
    this.preflight = start.preflight && {
      ...start.preflight,
      headers: redactor.redactHeaders(start.preflight.headers),
    };
    this.bodyError = start.bodyError;
    this.sent = redactor.request;
    const body = redactor.json;
    this.request = isObject(body) && !nestsTooDeeply(body) ? readRequest(body) : undefined;
    this.dialect = APIS[apiOfUrl(this.sent?.url ?? "") ?? apiOfRequest(this.request?.body ?? {}) ?? "chat"].dialect;
    this.tools = this.request?.tools ?? [];
    this.startedAt = start.startedAt;
    this.line = start.line;
    this.isRawModelText = start.rawModelText === true;
    this.recordedContextLength = start.contextLength;
    this.losses = new Set(start.lost);
  }

  /** How many choices the request asks for. */
  get expectedChoices(): number | undefined {
    return this.request && this.request.n * this.request.promptCount;
  }

  /** The HTTP status says that there is no answer. */
  get refused(): boolean {
    return (this.response?.status ?? 200) >= 300;
  }

  /** The recording stopped, or says that it leaves out the end, so even a frame cut in half is nobody's fault. */
  get isExcerpt(): boolean {
    const outcome = this.ending?.outcome;
    return this.losses.has("ending") || outcome === "cancelled" || outcome === "unrecorded";
  }

  /** It was copied from a terminal or a log. */
  get isPasted(): boolean {
    return this.losses.has("framing");
  }

  /** Some of what the server sent is not in the trace, or could not be read. */
  get hasGaps(): boolean {
    return this.flaws.has("lost-data") || this.hasLost("events");
  }

  hasLost(loss: Loss): boolean {
    // A saved list of chunks shows neither [DONE] nor whether the list is whole. With its HTTP head, it is the body itself.
    const isChunkList = this.stream && this.framing === "json" && !this.response;
    switch (loss) {
      case "request":
        return !this.request;
      case "times":
        return !this.frames.hasTimes;
      case "framing":
        return isChunkList || this.losses.has(loss);
      case "ending":
        return this.doneEvent === undefined && (isChunkList || this.isExcerpt);
      default:
        return this.losses.has(loss);
    }
  }

  /** The body as it crossed the network, where the trace keeps that and it holds no credential. */
  reads(): AsyncIterable<NetworkRead> | undefined {
    return this.frames.hasRedactions ? undefined : this.wireReads?.();
  }

  /** The line of the trace file that shows an event. */
  lineOf(event: number): number {
    return event > 0 ? this.frames.position(event).line : this.line;
  }

  lose(loss: Loss): void {
    this.losses.add(loss);
  }

  addFrame(frame: Frame, original?: Pick<Frame, "data" | "stray">): void {
    this.answer.event = this.frames.add(frame, original);
    this.framing ??= frame.framing;
  }

  envelope(id: string, model: string): void {
    this.model ||= model;
    this.id ||= id;
    if (id !== this.id && id !== "") this.flaws.note("id-changed", this.answer.event, id);
  }

  choice(index: number): ChoiceSink {
    const expected = this.expectedChoices ?? Number.POSITIVE_INFINITY;
    if (index < expected) return this.answer.choice(index);
    const choice = this.answer.choice(expected === 1 ? 0 : index);
    choice.flaw(
      "choice-index",
      `its index is ${index}, though the request asks for ${expected === 1 ? "one" : expected}`,
    );
    return choice;
  }

  usage(usage: Usage): void {
    this.lastUsage = Object.assign(usage, { event: this.answer.event });
    this.answer.mark("usage", `${usage.prompt ?? "?"} + ${usage.completion ?? "?"}`);
  }

  error(message: string): void {
    if (this.flaws.get("server-error")?.event === this.answer.event) return;
    this.recognised = true;
    this.flaws.note("server-error", this.answer.event, message);
    this.answer.mark("error", message);
  }

  note(label: string): void {
    this.answer.mark("note", label);
  }

  done(): void {
    this.doneEvent ??= this.answer.event;
  }

  flaw(flaw: ExchangeFlaw, detail: string): void {
    this.flaws.note(flaw, this.answer.event, detail);
  }
}
