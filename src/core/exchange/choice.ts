import type { BlockKind, CallPiece, ChoiceSink, Finish, ProtocolFlaw, TextChannel, Token } from "../apis/deltas";
import { REASONING_FIELDS } from "../apis/members";
import { UserError } from "../util/errors";
import { grouped } from "../util/words";
import { CallBuilder } from "./call";
import type { Channel, Lane, MarkChannel } from "./lane";
import { type Block, type Call, type Choice, type ChoiceFlaw, FlawLog } from "./model";
import { TokenLog } from "./token-log";

const MAX_CALLS = 10_000;

/** Past this, only a decoder starts a block. A stream that changes kind at every event has no order worth keeping. */
const MAX_IMPLICIT_BLOCKS = 10_000;

/** Where a choice records its deltas. */
export interface DeltaLog {
  readonly event: number;
  addLane(channel: Channel, choice?: number, source?: number | string): Lane;
  append(lane: Lane, text: string): void;
  /** Gives the event a row of something other than output. */
  mark(channel: MarkChannel, text: string, choice?: number, call?: number): void;
}

export class ChoiceBuilder implements Choice, ChoiceSink {
  readonly texts: Lane[] = [];
  readonly calls: CallBuilder[] = [];
  readonly blocks: Block[] = [];
  readonly tokenLog = new TokenLog();
  readonly flaws = new FlawLog<ChoiceFlaw>();
  readonly otherOutputs = new Set<string>();
  roleEvent?: number;
  firstOutputEvent?: number;
  firstFinish?: Choice["firstFinish"];
  lastFinish?: Finish;
  private readonly callsBySlot = new Map<number | object, CallBuilder>();
  private block?: Block;

  constructor(
    readonly index: number,
    readonly event: number,
    private readonly answer: DeltaLog,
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
    if (this.block?.kind !== channel && this.blocks.length < MAX_IMPLICIT_BLOCKS) this.openBlock(channel);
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

  openBlock(kind: BlockKind): Block {
    this.block = { kind, event: this.answer.event, signature: "" };
    this.blocks.push(this.block);
    return this.block;
  }

  sign(signature: string): void {
    (this.block?.signature === "" ? this.block : this.openBlock("reasoning")).signature = signature;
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
    if (this.block?.kind !== "other") this.openBlock("other");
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

  private continuedCall({ slot, id, name }: CallPiece): CallBuilder | undefined {
    if (slot !== undefined) return this.callsBySlot.get(slot);
    // With no index, an id seen before points back at its call, unless the piece names a call anew.
    return (id !== "" && name === "" ? this.calls.findLast((call) => call.id === id) : undefined) ?? this.calls.at(-1);
  }

  private openCall(piece: CallPiece, replaced: Call | undefined): CallBuilder {
    const position = this.calls.length;
    if (position === MAX_CALLS)
      throw new UserError(`A choice has over ${grouped(MAX_CALLS)} tool calls, which is the limit.`);
    const call = new CallBuilder(
      position,
      this.answer.event,
      this.answer.addLane("arguments", this.index, position),
      piece,
    );
    this.calls.push(call);
    this.openBlock("call");
    if (piece.slot === undefined) return call;
    this.callsBySlot.set(piece.slot, call);
    if (replaced) call.flaws.note("index-reused", call.event, replaced.name);
    return call;
  }
}
