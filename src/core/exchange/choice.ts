import type { CallPiece, ChoiceSink, Finish, ProtocolFlaw, TextChannel, Token } from "../protocol/deltas";
import { UserError } from "../util/errors";
import { grouped } from "../util/words";
import type { Answer } from "./answer";
import { Call } from "./call";
import { FlawLog } from "./flaws";
import type { Lane } from "./lane";
import { TokenLog } from "./token-log";

const MAX_CALLS = 10_000;

/** Where reasoning came under several names, the first of these counts. */
const REASONING_FIELDS = ["reasoning_content", "reasoning", "reasoning_text", "reasoning_details"];

export type ChoiceFlaw = ProtocolFlaw | "output-after-finish" | "finish-repeated";

/** One of an answer's alternative messages. */
export class Choice implements ChoiceSink {
  /** Content, reasoning and refusal, in order of first appearance. */
  readonly texts: Lane[] = [];
  readonly calls: Call[] = [];
  readonly tokenLog = new TokenLog();
  readonly flaws = new FlawLog<ChoiceFlaw>();
  readonly otherOutputs = new Set<string>();
  roleEvent: number | undefined;
  firstOutputEvent: number | undefined;
  /** Rules judge the first finish; a client that assembles the stream keeps the last. */
  firstFinish: (Finish & { event: number }) | undefined;
  lastFinish: Finish | undefined;
  private readonly callsBySlot = new Map<number | object, Call>();

  constructor(
    readonly index: number,
    /** Where it first appeared. */
    readonly event: number,
    private readonly answer: Answer,
  ) {}

  get content(): Lane | undefined {
    return this.texts.find((lane) => lane.channel === "content");
  }

  get refusal(): Lane | undefined {
    return this.texts.find((lane) => lane.channel === "refusal");
  }

  get reasoning(): Lane | undefined {
    const lanes = this.texts.filter((lane) => lane.channel === "reasoning");
    return REASONING_FIELDS.flatMap((field) => lanes.filter((lane) => lane.source === field))[0] ?? lanes[0];
  }

  role(role: string): void {
    if (this.roleEvent !== undefined) return;
    if (role === "assistant") this.roleEvent = this.answer.event;
    this.answer.mark("role", role, this.index);
  }

  text(channel: TextChannel, field: string, text: string): void {
    if (text === "") return;
    this.noteOutput();
    this.answer.append(this.textLane(channel, field), text);
  }

  call(piece: CallPiece): void {
    const isEmpty = piece.id === "" && piece.name === "" && piece.arguments === "";
    const current = this.continuedCall(piece);
    if (isEmpty && !current && !(typeof piece.slot === "object" && piece.type === "function")) return;
    const call = current && !current.isReplacedBy(piece) ? current : this.openCall(piece, current);
    if (!isEmpty) this.noteOutput();
    if (piece.name !== "" || call !== current) this.answer.mark("call", piece.name, this.index, call.position);
    call.absorb(piece, this.answer.event);
    if (piece.arguments !== "") this.answer.append(call.args, piece.arguments);
  }

  restateCall(slot: object, args: string): void {
    const call = this.callsBySlot.get(slot);
    if (call) call.restatedArguments = args;
  }

  tokens(tokens: readonly Token[]): void {
    this.tokenLog.add(this.answer.event, tokens);
  }

  otherOutput(kind: string): void {
    this.otherOutputs.add(kind);
    this.answer.mark("note", kind);
  }

  finish(finish: Finish): void {
    this.answer.mark("finish", finish.said, this.index);
    this.lastFinish = finish;
    if (!this.firstFinish) this.firstFinish = { ...finish, event: this.answer.event };
    // A filter may act after the model has finished.
    else if (finish.meaning !== "content_filter") this.flaws.note("finish-repeated", this.answer.event, finish.said);
  }

  flaw(flaw: ProtocolFlaw, detail: string): void {
    this.flaws.note(flaw, this.answer.event, detail);
  }

  private noteOutput(): void {
    const { event } = this.answer;
    this.firstOutputEvent ??= event;
    if (this.firstFinish && event > this.firstFinish.event) this.flaws.note("output-after-finish", event);
  }

  private textLane(channel: TextChannel, field: string): Lane {
    for (const lane of this.texts) if (lane.source === field && lane.channel === channel) return lane;
    const lane = this.answer.addLane(channel, this.index, field);
    this.texts.push(lane);
    return lane;
  }

  private continuedCall({ slot, id, name }: CallPiece): Call | undefined {
    if (slot !== undefined) return this.callsBySlot.get(slot);
    // With no index, an id seen before points back at its call, unless the piece names a call anew.
    return (id !== "" && name === "" ? this.calls.findLast((call) => call.id === id) : undefined) ?? this.calls.at(-1);
  }

  private openCall(piece: CallPiece, replaced: Call | undefined): Call {
    const position = this.calls.length;
    if (position === MAX_CALLS)
      throw new UserError(`A choice has over ${grouped(MAX_CALLS)} tool calls, which is the limit.`);
    const call = new Call(position, this.answer.event, this.answer.addLane("arguments", this.index, position), piece);
    this.calls.push(call);
    if (piece.slot === undefined) return call;
    this.callsBySlot.set(piece.slot, call);
    if (replaced) call.flaws.note("index-reused", call.event, replaced.name);
    return call;
  }
}
