import { apiOfUrl, DEFAULT_API, readRequest } from "../apis";
import type { Api } from "../apis/adapter";
import type { ChoiceSink, DeltaSink, Usage } from "../apis/deltas";
import type { ModelRequest } from "../apis/request";
import type { ToolDefinition } from "../apis/tools";
import type { Frame, RequestRecord, ResponseHead } from "../http";
import { createPartTest } from "../json/sharing-parser";
import { asObject, isObject, type JsonObject, nestsTooDeeply } from "../json/values";
import type { Formats } from "../parsers";
import type { Redactor } from "../redact/redactor";
import type { SchemaTarget } from "../schema/targets";
import type { Ending, ExchangeStart, Loss, NetworkRead } from "../trace/types";
import { MEMOS, type MemoHolder, type MemoList } from "../util/memo";
import { FrameIndex } from "./frames";
import type { SavedAnalysis } from "./model";
import { type Exchange, type ExchangeFlaw, FlawLog, type Turn } from "./model";
import { OutputBuilder } from "./output";

/** Some servers show themselves only in the event with the finish reason, which usage and `[DONE]` may follow. */
const LAST_EVENTS = 3;
const MAX_EDGE_LENGTH = 256 * 1024;

const isShallow = createPartTest((part, path) => !nestsTooDeeply(part, path.length));

/** Builds an exchange from what a decoder finds in its frames. */
export class ExchangeBuilder implements Exchange, DeltaSink, MemoHolder {
  [MEMOS]: MemoList | undefined = undefined;
  readonly frames: FrameIndex;
  readonly output = new OutputBuilder();
  readonly flaws = new FlawLog<ExchangeFlaw>();
  readonly sent?: RequestRecord;
  request?: ModelRequest;
  readonly origin: Exchange["origin"] & Pick<ExchangeStart, "contextLength" | "reads">;
  readonly losses: Set<Loss>;
  api: Api;
  contextLength?: number;
  tools: readonly ToolDefinition[];
  formats?: Formats;
  target?: SchemaTarget;
  readonly edgeData: string[] = [];
  turn?: Turn;
  saved?: SavedAnalysis;
  response?: ResponseHead;
  framing?: Frame["framing"];
  stream = false;
  id = "";
  model = "";
  lastUsage?: Exchange["lastUsage"];
  doneEvent?: number;
  readonly gapEvents: number[] = [];
  readonly loadedTools: ToolDefinition[] = [];
  echoedLimit: ModelRequest["limit"];
  rawOutputs?: Exchange["rawOutputs"];
  prompts?: Exchange["prompts"];
  ending?: Ending;
  recognised = false;
  /** Its file has bytes that are not valid UTF-8, which may lie in another exchange. */
  isFileGarbled?: boolean;
  foreign?: Exchange["foreign"];

  constructor(
    start: ExchangeStart,
    readonly redactor: Redactor,
  ) {
    this.frames = new FrameIndex(start.body, redactor);
    const { startedAt, line, bodyError, rawModelText, errorText, only, preflight, contextLength, reads } = start;
    this.origin = {
      startedAt,
      line,
      bodyError,
      rawModelText,
      errorText,
      only,
      isRequestCut: start.isRequestCut,
      isFromHistory: start.isFromHistory,
      pastedTools: start.pastedTools,
      copiedText: start.copiedText,
      mayBeCopy: start.mayBeCopy,
      contextLength,
      reads,
      preflight: preflight && { ...preflight, headers: redactor.redactHeaders(preflight.headers) },
    };
    this.sent = redactor.request;
    const body = redactor.json;
    const addressed = apiOfUrl(this.sent?.url ?? "");
    this.request = isObject(body) && isShallow(body) ? readRequest(body, this.sent?.url, addressed) : undefined;
    this.api = addressed ?? this.request?.api ?? DEFAULT_API;
    this.tools = this.request?.tools ?? [];
    if (start.pastedTools && !this.request) this.loadTools(start.pastedTools);
    this.losses = new Set(start.lost);
    if (this.losses.has("events")) this.gapEvents.push(1);
  }
  get expectedChoices(): number | undefined {
    return this.request && this.request.n * this.request.promptCount;
  }

  get isHttpError(): boolean {
    return (this.response?.status ?? 200) >= 300;
  }

  get isExcerpt(): boolean {
    const outcome = this.ending?.outcome;
    // A saved body that lacks its start was cut by whoever copied it, and so may its end have been.
    const lacksStart = this.gapEvents[0] === 2 && !this.response && !this.isPasted;
    return lacksStart || this.losses.has("ending") || outcome === "cancelled" || outcome === "unrecorded";
  }

  get isPasted(): boolean {
    return this.losses.has("framing");
  }

  get hasGaps(): boolean {
    return this.flaws.has("lost-data") || this.hasLost("events");
  }

  hasLost(loss: Loss): boolean {
    // A saved list of chunks shows neither [DONE] nor whether the list is whole. With its HTTP head, it is the body itself.
    const isChunkList = this.stream && this.framing === "json" && !this.response && !this.api.framings.includes("json");
    switch (loss) {
      case "request":
        return !this.request;
      case "times":
        return !this.frames.hasTimes;
      case "framing":
        return isChunkList || this.losses.has(loss);
      case "ending":
        return this.doneEvent === undefined && (isChunkList || this.isExcerpt);
      case "characters":
        return this.losses.has(loss) || (this.isFileGarbled === true && this.mayHoldInvalidBytes());
      default:
        return this.losses.has(loss);
    }
  }

  /** The importer has decoded each of them as U+FFFD. */
  private mayHoldInvalidBytes(): boolean {
    const { flaws, sent, output } = this;
    if (flaws.has("invalid-utf8") || flaws.has("bad-json")) return true;
    const texts = [sent?.body ?? "", ...output.tracks.map(({ text }) => text.toString())];
    return texts.some((text) => text.includes("\ufffd"));
  }

  reads(): AsyncIterable<NetworkRead> | undefined {
    return this.frames.hasRedactions ? undefined : this.origin.reads?.();
  }

  lineOf(event: number): number {
    return event > 0 ? this.frames.position(event).line : this.origin.line;
  }

  /** Takes the API that a payload shows. A request body that fits several is read again as this one's. */
  setApi(api: Api): void {
    const { request, sent } = this;
    this.api = api;
    if (!request || request.api === api) return;
    const addressed = apiOfUrl(sent?.url ?? "");
    if (addressed && !addressed.confirmsCall) {
      if (addressed.words.member !== api.words.member) this.flaw("other-api", addressed.route);
      return;
    }
    this.request = readRequest(request.body, sent?.url, api);
    if (this.request.tools.length > 0) this.tools = this.request.tools;
  }

  lose(loss: Loss): void {
    this.losses.add(loss);
    const next = this.frames.count + 1;
    if (loss === "events" && this.gapEvents.at(-1) !== next) this.gapEvents.push(next);
  }

  addFrame(frame: Frame, original?: Pick<Frame, "data" | "stray">): void {
    this.output.event = this.frames.add(frame, original);
    this.framing ??= frame.framing;
    this.noteEdge(frame.data);
  }

  /** Keeps the data of the latest event, or of one that differs from it only in its text. */
  noteEdge(data: string): void {
    const { count } = this.frames;
    if ((this.request || this.tools.length > 0) && data.length <= MAX_EDGE_LENGTH)
      this.edgeData[count === 1 ? 0 : 1 + (count % LAST_EVENTS)] = data;
  }

  envelope(id: string, model: string): void {
    this.model ||= model;
    this.id ||= id;
    if (id !== this.id && id !== "") this.flaws.note("id-changed", this.output.event, id);
  }

  choice(index: number): ChoiceSink {
    const expected = this.expectedChoices ?? Number.POSITIVE_INFINITY;
    if (index < expected) return this.output.choice(index);
    const choice = this.output.choice(expected === 1 ? 0 : index);
    choice.flaw(
      "choice-index",
      `its index is ${index}, though the request asks for ${expected === 1 ? "one" : expected}`,
    );
    return choice;
  }

  usage(part: Usage, isPartial?: boolean): void {
    const usage = isPartial && this.lastUsage ? mergeUsage(this.lastUsage, part) : part;
    this.lastUsage = Object.assign(usage, { event: this.output.event });
    this.output.mark("usage", `${usage.prompt ?? "?"} + ${usage.completion ?? "?"}`);
  }

  error(message: string): void {
    if (this.flaws.get("server-error")?.event === this.output.event) return;
    this.recognised = true;
    this.flaws.note("server-error", this.output.event, message);
    this.output.mark("error", message);
  }

  loadTools(tools: readonly ToolDefinition[]): void {
    for (const tool of tools) this.loadedTools.push(tool);
  }

  echoRequest({ tools, limit }: Pick<ModelRequest, "tools" | "limit">): void {
    this.loadTools(tools);
    this.echoedLimit = limit;
  }

  note(label: string): void {
    this.output.mark("note", label);
  }

  done(): void {
    this.doneEvent ??= this.output.event;
  }

  flaw(flaw: ExchangeFlaw, detail: string): void {
    this.flaws.note(flaw, this.output.event, detail);
  }
}

function mergeUsage(earlier: Usage, later: Usage): Usage {
  const given = (values: unknown): JsonObject =>
    Object.fromEntries(Object.entries(asObject(values)).filter(([, value]) => value !== undefined && value !== null));
  return { ...earlier, ...given(later), sent: { ...asObject(earlier.sent), ...given(later.sent) } };
}
