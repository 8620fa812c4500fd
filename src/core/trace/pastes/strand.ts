import { jsonFrame } from "../../http/types";
import { asInteger, asText, type JsonObject } from "../../json/values";
import { encodeUtf8 } from "../../util/bytes";
import type { PackedBytes } from "../packed";
import type { ExchangeSink, TraceSink } from "../types";
import type { Call } from "./calls";
import { firstChoice, idOf, outputOf } from "./shapes";
import type { Payload } from "./types";

/** The payloads of a paste that belong to one answer. */
export class Strand {
  id = "";
  /** It has had a finish reason, a last event or an error. */
  isFinished = false;
  isDone = false;
  isUnary = false;
  lastHadRole = false;
  /** The `sequence_number` that its next Responses event should have. */
  nextSequence = Number.NaN;
  /** Its command or HTTP head comes right before it, so nothing is missing at its start. */
  readonly followsCall: boolean;
  readonly exchange: ExchangeSink;
  private readonly choices = new Set<unknown>([0, undefined]);

  /** `gapsSeen` counts the paste's elisions up to its latest payload. */
  constructor(
    sink: TraceSink,
    private readonly frames: PackedBytes,
    readonly call: Call,
    private gapsSeen: number,
  ) {
    const { line, request, head, hasGap } = call;
    this.followsCall = (head ?? request?.url) !== undefined && !hasGap;
    this.exchange = sink.open({ body: frames, delimited: true, lost: ["framing", "times"], line, request });
    if (head) this.exchange.respond(head);
  }

  add({ shape, value, data, framing, name, line, lost }: Payload, gaps: number): void {
    const { exchange, frames } = this;
    const { role, tool_calls } = outputOf(value);
    const { index, delta } = firstChoice(value);
    // A call that opens another choice is a known fault, not the sign of an excerpt.
    const joinsLate = delta !== undefined && !role && !tool_calls && !this.choices.has(index) && !this.followsCall;
    if (gaps !== this.gapsSeen || joinsLate) exchange.lose("events");
    this.choices.add(index);
    this.gapsSeen = gaps;
    for (const loss of lost) exchange.lose(loss);
    this.id ||= idOf(value);
    this.isDone ||= shape === "done";
    this.isUnary ||= shape === "whole" || shape === "message";
    this.isFinished ||= this.isDone || this.isUnary || shape === "error" || finishes(value);
    this.lastHadRole = Boolean(role);
    this.nextSequence = (asInteger(value.sequence_number) ?? Number.NaN) + 1;

    const offset = frames.size;
    frames.append(encodeUtf8(framing === "sse" ? `${name && `event: ${name}\n`}data: ${data}` : data));
    exchange.frame({ ...jsonFrame(data, offset, frames.size - offset, line), framing, name });
  }

  /** Only curl's own word shows that a stream ended where the paste does. */
  end(gaps: number): void {
    const witnessed = gaps === this.gapsSeen ? this.call.ending : undefined;
    if (!witnessed && !this.isUnary) this.exchange.lose("ending");
    this.exchange.end(witnessed ?? { outcome: this.isFinished ? "complete" : "unrecorded" });
  }
}

function finishes(value: JsonObject): boolean {
  return (
    /^response\.(completed|incomplete|failed)$/.test(asText(value.type)) || Boolean(firstChoice(value).finish_reason)
  );
}
