import { createCallPiece } from "../apis/deltas";
import { historyCallsOf } from "../apis/request";
import { createParser, withoutUnknown } from "../parsers";
import type { OutputParser, ParsedPiece, ParserChoice, ParserContext, StartState } from "../parsers/types";
import { yieldIfDue } from "../util/event-loop";
import type { ChoiceBuilder } from "./choice";
import { type Choice, type Exchange, renderedPromptOf } from "./model";
import { OutputBuilder } from "./output";
import type { DeltaTrack } from "./track";

const EVENTS_PER_STEP = 500;
const MAX_WARNINGS = 100;

/** Our own parse of an exchange's content, event for event beside the wire's. All else is carried over as it came. */
export class Reparse {
  readonly output = new OutputBuilder();
  readonly warnings: { event: number; message: string }[] = [];
  private readonly parsers = new Map<number, OutputParser>();

  constructor(
    private readonly exchange: Exchange,
    private readonly parserChoice: ParserChoice,
  ) {}

  /** Reads the events that have come since the last call. */
  async catchUp(): Promise<this> {
    const { output, exchange } = this;
    while (output.event < exchange.frames.count) {
      output.event++;
      for (const { track, delta } of exchange.output.deltasAt(output.event)) this.read(track, track.textOf(delta));
      if (output.event % EVENTS_PER_STEP === 0) await yieldIfDue();
    }
    if (exchange.ending) for (const index of this.parsers.keys()) this.endParser(index);
    return this;
  }

  private read({ channel, choice: index = -1, source }: DeltaTrack, text: string): void {
    const wire = this.exchange.output.findChoice(index);
    const choice = wire && this.output.choice(index);
    if (channel === "content") {
      if (wire) this.parse(wire, text);
    } else if (
      channel === "reasoning" ||
      channel === "refusal" ||
      channel === "transcript" ||
      channel === "recovered"
    ) {
      choice?.text(channel, String(source), text);
    } else if (channel === "call" || channel === "arguments") {
      const call = wire?.calls[Number(source)];
      const [name, args] = channel === "call" ? [text, ""] : ["", text];
      if (call) choice?.call(createCallPiece(call, call.id, call.type, name, args));
    } else if (channel === "finish" && wire?.firstFinish && wire.lastFinish) {
      this.endParser(index);
      choice?.finish(choice.firstFinish ? wire.lastFinish : wire.firstFinish);
    } else this.output.mark(channel, text, wire?.index);
  }

  private parse(wire: Choice, text: string): void {
    const parser = this.parsers.get(wire.index) ?? this.startParser(wire);
    parser.push(text);
    const gaveOutput = this.output
      .tracksAt(this.output.event)
      .some((track) => track.choice === wire.index && track.channel !== "role");
    if (!gaveOutput) this.output.mark("markup", text, wire.index);
  }

  private startParser(wire: Choice): OutputParser {
    const thinking = renderedPromptOf(this.exchange)?.text ? undefined : this.exchange.request?.thinking;
    const choice = this.output.choice(wire.index);
    // Once the server has split off reasoning, or finished, what follows is past it.
    const known = choice.reasoning || choice.firstFinish ? "think_end" : startFromOptions(thinking);
    const slots: object[] = [];
    const parser = createParser(
      { ...withoutUnknown(this.parserChoice, this.exchange.formats), start: this.parserChoice.start ?? known },
      parserContextOf(this.exchange, wire.index),
      (piece) => this.take(piece, choice, slots),
    );
    this.parsers.set(wire.index, parser);
    return parser;
  }

  private endParser(index: number): void {
    this.parsers.get(index)?.end();
    this.parsers.delete(index);
  }

  private take(piece: ParsedPiece, choice: ChoiceBuilder, slots: object[]): void {
    switch (piece.kind) {
      case "reasoning":
      case "content":
        choice.text(piece.kind, choice[piece.kind]?.source?.toString() ?? "", piece.text);
        break;
      case "call":
        slots[piece.call] = {};
        choice.call(createCallPiece(slots[piece.call], piece.id ?? "", "function", piece.name, ""));
        break;
      case "arguments":
        choice.call(createCallPiece(slots[piece.call], "", "function", "", piece.text));
        break;
      case "warning":
        if (this.warnings.length < MAX_WARNINGS)
          this.warnings.push({ event: this.output.event, message: piece.message });
    }
  }
}

/** Until the server has rendered a chat prompt, only the template's options show where it left off. */
function startFromOptions(thinking: boolean | undefined): StartState | undefined {
  return thinking === undefined ? undefined : thinking ? "think_start" : "think_end";
}

export function parserContextOf(exchange: Exchange, choiceIndex: number): ParserContext {
  const { request, tools, formats } = exchange;
  if (!request) return { tools, formats };
  const { history, prompts, n } = request;
  const last = history?.at(-1);
  const prefill = last?.role === "assistant" ? last.prefill : undefined;
  return {
    prompt: prompts[Math.floor(choiceIndex / n)] ?? renderedPromptOf(exchange)?.text ?? prefill,
    tools,
    formats,
    historyCallCount: historyCallsOf(request).length,
  };
}
