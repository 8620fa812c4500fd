import type { Frame, ResponseHead } from "../http/types";
import { RepeatParser } from "../json/repeat-parser";
import { isObject, type JsonObject, MAX_NESTING, nestsTooDeeply, parseJson, typeName } from "../json/values";
import { APIS } from "../protocol/apis";
import type { Protocol } from "../protocol/deltas";
import { salvage } from "../protocol/salvage";
import { FrameRedactor } from "../redact/frames";
import { Redactor } from "../redact/redactor";
import { apiOfPayload, DONE, isStreamPiece } from "../shapes/apis";
import { errorIn, errorInStrayLines, errorText } from "../shapes/errors";
import {
  describeForeignJson,
  describeForeignText,
  describeUnsupportedResponse,
  resemblesAnswer,
} from "../shapes/foreign";
import type { Ending, ExchangeSink, ExchangeStart, Loss } from "../trace/types";
import { clipped } from "../util/words";
import { beginsNextAnswer } from "./boundary";
import { Exchange } from "./exchange";

/** Rows show the start of what could not be read; the frame itself has the rest. */
const ROW_CHARACTERS = 200;

/** Takes a container's frames through the protocol of their API into one exchange, or several back to back. */
export class ExchangeReader implements ExchangeSink {
  private exchange: Exchange;
  /** Chosen by the first payload that shows its API. */
  private protocol: Protocol | undefined;
  private parser: RepeatParser | undefined;
  private readonly redactor: Redactor;
  /** Undefined if the frames come redacted. */
  private readonly frames: FrameRedactor | undefined;
  readonly index: number;

  /** `onExchange` returns the exchange's place in the trace. */
  constructor(
    private readonly start: ExchangeStart,
    private readonly onExchange: (exchange: Exchange) => number,
  ) {
    this.redactor = start.redactor ?? new Redactor(start.request);
    if (!start.redactor)
      this.frames = new FrameRedactor(this.redactor, (frame, value, original) => this.read(frame, value, original));
    this.exchange = new Exchange(start, this.redactor);
    this.index = onExchange(this.exchange);
  }

  respond({ status, headers, time }: ResponseHead): void {
    this.exchange.response = { status, headers: this.redactor.redactHeaders(headers), time };
    if (this.frames) this.frames.isHttpError = this.exchange.refused;
  }

  lose(loss: Loss): void {
    this.exchange.lose(loss);
  }

  end({ outcome, message, time }: Ending): void {
    this.frames?.end();
    this.exchange.ending = { outcome, message: message && this.redactor.redactText(message), time };
    this.parser = undefined;
  }

  frame(frame: Frame): void {
    this.parser ??= new RepeatParser();
    const value = this.parser.parse(frame.data);
    if (this.frames) this.frames.push(frame, value);
    else this.read(frame, value);
  }

  private read(frame: Frame, value: unknown, original?: Pick<Frame, "data" | "stray">): void {
    if (!this.start.delimited && isObject(value) && beginsNextAnswer(value, this.exchange)) this.openNext(frame.line);
    const { exchange } = this;
    exchange.addFrame(frame, original);
    if (frame.framing === "sse" || (exchange.frames.count > 1 && exchange.recognised)) exchange.stream = true;
    if (frame.invalidUtf8) exchange.flaw("invalid-utf8", "");
    if (frame.stray !== "") this.readStray(frame.stray);
    if (frame.data === "") return;
    if (frame.name === "error") exchange.error(errorText(value ?? frame.data));
    if (value !== undefined || frame.data.trim() === DONE) this.readData(frame.data, value);
    else if (frame.name !== "error") this.readBroken(frame);
  }

  private openNext(line: number): void {
    this.exchange.ending = { outcome: "complete" };
    this.exchange = new Exchange({ ...this.start, line }, this.redactor);
    this.protocol = undefined;
    this.onExchange(this.exchange);
  }

  private readStray(stray: string): void {
    const error = errorInStrayLines(stray);
    if (error === undefined) this.exchange.answer.mark("ignored", clipped(stray.trimEnd(), ROW_CHARACTERS));
    else this.exchange.error(error);
  }

  /** `value` is undefined for `[DONE]`. */
  private readData(data: string, value: unknown): void {
    const { exchange } = this;
    if (this.isAfterDone(data)) return;
    if (value === undefined) {
      exchange.recognised = true;
      exchange.answer.mark("done", DONE);
      if (exchange.dialect.separateEndMarker) exchange.done();
    } else if (data.length > 2 * MAX_NESTING && nestsTooDeeply(value)) {
      exchange.flaw("too-deep", "");
      exchange.flaw("lost-data", "");
      exchange.answer.mark("ignored", clipped(data, ROW_CHARACTERS));
    } else if (isObject(value)) this.readPayload(value);
    else {
      exchange.foreign ??= { description: describeForeignJson(value), isJson: true };
      exchange.answer.mark("ignored", clipped(data, ROW_CHARACTERS));
      if (exchange.refused) exchange.error(errorText(value));
      else if (exchange.dialect.api !== "responses")
        exchange.flaw("bad-shape", `the payload is ${typeName(value)}, not an object`);
    }
  }

  private isAfterDone(data: string): boolean {
    const { exchange } = this;
    if (exchange.doneEvent === undefined || !exchange.dialect.separateEndMarker) return false;
    exchange.flaw("after-done", clipped(data, ROW_CHARACTERS));
    exchange.answer.mark("ignored", clipped(data, ROW_CHARACTERS));
    return true;
  }

  private readPayload(payload: JsonObject): void {
    const { exchange } = this;
    const error = errorIn(payload) ?? (exchange.refused ? errorText(payload) : undefined);
    if (error !== undefined) {
      exchange.error(error);
      if (!Array.isArray(payload.choices) && payload.object !== "response") return;
    }
    this.protocol ??= this.recognise(payload);
    // Some gateways wrap a whole unary answer in one event.
    const isPiece = exchange.frames.count === 1 ? (isStreamPiece(payload) ?? true) : exchange.stream;
    if (this.protocol) this.protocol.read(payload, exchange, isPiece);
    else if (exchange.dialect.api === "responses") exchange.note(String(payload.type ?? "unknown"));
    else APIS[exchange.dialect.api].protocol().read(payload, exchange, isPiece);
  }

  private recognise(payload: JsonObject): Protocol | undefined {
    const { exchange } = this;
    const api = apiOfPayload(payload);
    if (api || Array.isArray(payload.choices)) {
      exchange.recognised = true;
      exchange.stream ||= isStreamPiece(payload) ?? false;
    } else
      exchange.foreign ??= {
        description: describeForeignJson(payload),
        isJson: true,
        isResponse: describeUnsupportedResponse(payload) !== undefined,
      };
    if (!api) return undefined;
    exchange.dialect = APIS[api].dialect;
    // Responses allows events of unknown type, which were taken for chat until now.
    if (api === "responses") exchange.flaws.delete("bad-shape");
    return APIS[api].protocol();
  }

  private readBroken({ data, framing }: Frame): void {
    const { exchange } = this;
    if (this.isAfterDone(data)) return;
    const { pieces, lostData, unfinished, problem } = salvage(data);
    exchange.recognised ||= resemblesAnswer(data);
    exchange.foreign ??= { description: describeForeignText(data), isJson: framing === "sse" || /^\s*[{[]/.test(data) };
    if (unfinished) exchange.flaws.set("unfinished-frame", { event: exchange.frames.count, detail: problem, count: 1 });
    this.markMalformed(data, problem, lostData);
    for (const piece of pieces) {
      const value = parseJson(piece);
      // What is left of a broken frame may be an inner object, which says nothing of the answer's shape.
      if (!isObject(value) || !lostData || apiOfPayload(value) || errorIn(value)) this.readData(piece, value);
    }
  }

  private markMalformed(data: string, problem: string, lostData: boolean): void {
    this.exchange.flaw("bad-json", problem);
    if (lostData) this.exchange.flaw("lost-data", problem);
    this.exchange.answer.mark("malformed", clipped(data, ROW_CHARACTERS));
  }
}
