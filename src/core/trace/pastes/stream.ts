import type { ResponseState } from "../../apis/adapter";
import { addFrame } from "../importers/payload";
import type { PackedBytes } from "../packed";
import type { ExchangeSink, Loss, TraceSink } from "../types";
import type { HttpCall } from "./calls";
import type { Payload } from "./types";

/** The payloads of a paste that belong to one response. */
export class PastedStream implements ResponseState {
  id = "";
  /** Every id that its payloads have had. */
  readonly ids = new Set<string>();
  /** The id that a log gives its request. */
  requestId: string | undefined;
  eventCount = 0;
  /** It has had a finish reason, a last event or an error. */
  isFinished = false;
  isDone = false;
  isComplete = false;
  readonly hasChoice = true;
  readonly hasError = false;
  readonly hasChangedId = false;
  readonly pasted = { lastOpened: false };
  /** The number that its next event should have. */
  nextSequence = Number.NaN;
  /** Its command or HTTP head comes right before it, so nothing is missing at its start. */
  readonly followsCall: boolean;
  /** Dropped at its end. A map keeps its deleted entries until a full collection, and would keep every exchange with them. */
  private exchange: ExchangeSink | undefined;
  private marker: Payload | undefined;
  private readonly choices = new Set<unknown>([0, undefined]);

  /** `gapsSeen` counts the paste's elisions up to its latest payload. */
  constructor(
    sink: TraceSink,
    private readonly frames: PackedBytes,
    readonly call: HttpCall,
    private gapsSeen: number,
    otherSecrets: readonly string[] | undefined,
  ) {
    const { line, request, parsedBody, head, hasGap, isFromHistory } = call;
    this.followsCall = (head ?? request?.url) !== undefined && !hasGap;
    this.exchange = sink.open({
      body: frames,
      delimited: true,
      lost: ["framing", "times"],
      line,
      request,
      parsedBody,
      isFromHistory,
      otherSecrets,
    });
    if (head) this.exchange.respond(head);
  }

  add({ shape, info, data, framing, name, line, lost }: Payload, gaps: number): void {
    const { exchange, frames } = this;
    if (!exchange) return;
    const joinsLate = !this.choices.has(info.continuesChoice) && !this.followsCall;
    if (gaps !== this.gapsSeen || joinsLate) exchange.lose("events");
    this.choices.add(info.choice);
    this.gapsSeen = gaps;
    for (const loss of lost) exchange.lose(loss);
    this.id ||= info.id;
    this.eventCount++;
    this.isDone ||= shape === "done";
    this.isComplete ||= shape === "whole" || shape === "message";
    this.isFinished ||= this.isDone || this.isComplete || shape === "error" || info.closes;
    this.pasted.lastOpened = info.opens === true;
    this.nextSequence = (info.sequence ?? Number.NaN) + 1;

    addFrame(exchange, frames, data, line, framing === "sse" ? name : undefined);
  }

  /** Takes an end marker that may be another stream's. It goes last, so that no chunk seems to follow it. */
  addLast(marker: Payload): void {
    this.isDone = true;
    this.marker = marker;
  }

  /** Whether a log has given this id to its request. */
  answers(requestId: string | undefined): boolean {
    return requestId !== undefined && requestId === this.requestId;
  }

  lose(loss: Loss): void {
    this.exchange?.lose(loss);
  }

  /** Only curl's own word shows that a stream ended where the paste does. */
  end(gaps: number): void {
    if (this.marker) this.add(this.marker, this.gapsSeen);
    const reported = gaps === this.gapsSeen ? this.call.ending : undefined;
    if (!reported && !this.isComplete) this.lose("ending");
    this.exchange?.end(reported ?? { outcome: this.isFinished ? "complete" : "unrecorded" });
    this.exchange = undefined;
  }
}
