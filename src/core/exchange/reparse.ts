import { platform } from "#platform";
import { asArray, asObject, asText } from "../json/values";
import { createParser } from "../parsers";
import type { OutputParser, ParsedPiece, ParserChoice, ParserContext, StartState } from "../parsers/types";
import { callPiece } from "../protocol/arguments";
import { historyCallCount, type RequestFacts } from "../protocol/request";
import { Answer } from "./answer";
import type { Choice } from "./choice";
import type { Exchange } from "./exchange";
import type { Lane } from "./lane";

const EVENTS_PER_TURN = 5000;
const MAX_WARNINGS = 100;

/** Our own parse of an exchange's content, event for event beside the wire's. All else is carried over as it came. */
export class Reparse {
  readonly answer = new Answer();
  readonly warnings: { event: number; message: string }[] = [];
  private readonly parsers = new Map<number, OutputParser>();

  constructor(
    private readonly exchange: Exchange,
    private readonly parserChoice: ParserChoice,
  ) {}

  /** Reads the events that have come since the last call. */
  async catchUp(): Promise<this> {
    const { answer, exchange } = this;
    while (answer.event < exchange.frames.count) {
      answer.event++;
      for (const { lane, delta } of exchange.answer.deltasAt(answer.event)) this.read(lane, lane.textOf(delta));
      if (answer.event % EVENTS_PER_TURN === 0) await platform.yieldToEventLoop();
    }
    if (exchange.ending) for (const index of this.parsers.keys()) this.endParser(index);
    return this;
  }

  private read({ channel, choice: index = -1, source }: Lane, text: string): void {
    const wire = this.exchange.answer.findChoice(index);
    const choice = wire && this.answer.choice(index);
    if (channel === "content") {
      if (wire) this.parse(wire, text);
    } else if (channel === "reasoning" || channel === "refusal") {
      choice?.text(channel, String(source), text);
    } else if (channel === "call" || channel === "arguments") {
      const call = wire?.calls[Number(source)];
      const [name, args] = channel === "call" ? [text, ""] : ["", text];
      if (call) choice?.call(callPiece(call, call.id, call.type, name, args));
    } else if (channel === "finish" && wire?.firstFinish && wire.lastFinish) {
      this.endParser(index);
      choice?.finish(choice.firstFinish ? wire.lastFinish : wire.firstFinish);
    } else this.answer.mark(channel, text, wire?.index);
  }

  private parse(wire: Choice, text: string): void {
    const parser = this.parsers.get(wire.index) ?? this.startParser(wire);
    parser.push(text);
    const gaveOutput = this.answer
      .lanesAt(this.answer.event)
      .some((lane) => lane.choice === wire.index && lane.channel !== "role");
    if (!gaveOutput) this.answer.mark("markup", text, wire.index);
  }

  private startParser(wire: Choice): OutputParser {
    const { request } = this.exchange;
    const choice = this.answer.choice(wire.index);
    // Once the server has split off reasoning, or finished, what follows is past it.
    const known = choice.reasoning || choice.firstFinish ? "think_end" : request && startFromOptions(request);
    const slots: object[] = [];
    const parser = createParser(
      { ...this.parserChoice, start: this.parserChoice.start ?? known },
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

  private take(piece: ParsedPiece, choice: Choice, slots: object[]): void {
    switch (piece.kind) {
      case "reasoning":
      case "content":
        choice.text(piece.kind, choice[piece.kind]?.source?.toString() ?? "", piece.text);
        break;
      case "call":
        slots[piece.call] = {};
        choice.call(callPiece(slots[piece.call], piece.id ?? "", "function", piece.name, ""));
        break;
      case "arguments":
        choice.call(callPiece(slots[piece.call], "", "function", "", piece.text));
        break;
      case "warning":
        if (this.warnings.length < MAX_WARNINGS)
          this.warnings.push({ event: this.answer.event, message: piece.message });
    }
  }
}

/** A chat prompt is rendered by the server, so only the template's options show where it left off. */
function startFromOptions({ body }: RequestFacts): StartState | undefined {
  const { enable_thinking, thinking } = asObject(body.chat_template_kwargs);
  const isOn = enable_thinking ?? thinking;
  if (typeof isOn !== "boolean") return undefined;
  return isOn ? "think_start" : "think_end";
}

export function parserContextOf({ request, tools, formats }: Exchange, choiceIndex: number): ParserContext {
  if (!request) return { tools, formats };
  const { body, prompts, n } = request;
  const lastMessage = asObject(asArray(body.messages).at(-1));
  const prefill = lastMessage.role === "assistant" ? asText(lastMessage.content) : undefined;
  return {
    prompt: prompts[Math.floor(choiceIndex / n)] ?? prefill,
    tools,
    formats,
    historyCallCount: historyCallCount(body),
  };
}
