import type { BlockKind, CallPiece, ChoiceSink, Finish, ProtocolFlaw, TextChannel, Token } from "../apis/deltas";
import { REASONING_FIELDS } from "../apis/members";
import type { AssistantMessage } from "../apis/request";
import { UserError } from "../util/errors";
import { MEMOS, type MemoHolder, type MemoList } from "../util/memo";
import type { TextBuffer } from "../util/text-buffer";
import { formatNumber } from "../util/words";
import { CallBuilder } from "./call";
import { type Block, type Call, type Choice, type ChoiceFlaw, FlawLog } from "./model";
import { TokenLog } from "./token-log";
import type { Channel, DeltaTrack, MarkChannel } from "./track";

const MAX_CALLS = 10_000;

/** Past this, only a decoder starts a block. A stream that changes kind at every event has no order worth keeping. */
const MAX_IMPLICIT_BLOCKS = 10_000;

/** Where a choice records its deltas. */
export interface DeltaLog {
  readonly event: number;
  addTrack(channel: Channel, choice?: number, source?: number | string): DeltaTrack;
  append(track: DeltaTrack, text: string): void;
  /** Gives the event a row of something other than output. */
  mark(channel: MarkChannel, text: string, choice?: number, call?: number): void;
}

export class ChoiceBuilder implements Choice, ChoiceSink, MemoHolder {
  [MEMOS]: MemoList | undefined = undefined;
  readonly texts: DeltaTrack[] = [];
  readonly calls: CallBuilder[] = [];
  readonly blocks: Block[] = [];
  readonly tokenLog = new TokenLog();
  readonly flaws = new FlawLog<ChoiceFlaw>();
  readonly otherOutputs = new Set<string>();
  answerStart = 0;
  roleEvent?: number;
  firstOutputEvent?: number;
  firstFinish?: Choice["firstFinish"];
  lastFinish?: Finish;
  private readonly callsBySlot = new Map<number | object, CallBuilder>();
  private block?: Block;

  constructor(
    readonly index: number,
    readonly event: number,
    private readonly output: DeltaLog,
  ) {}

  get content(): DeltaTrack | undefined {
    return this.findText("content");
  }

  get refusal(): DeltaTrack | undefined {
    return this.findText("refusal");
  }

  get reasoning(): DeltaTrack | undefined {
    if (this.texts.length < 2) return this.findText("reasoning");
    const tracks = this.texts.filter((track) => track.channel === "reasoning");
    if (tracks.length < 2) return tracks[0];
    return REASONING_FIELDS.flatMap((field) => tracks.filter((track) => track.source === field))[0] ?? tracks[0];
  }

  role(role: string): void {
    if (this.roleEvent !== undefined) return;
    if (role === "assistant") this.roleEvent = this.output.event;
    this.output.mark("role", role, this.index);
  }

  text(channel: TextChannel, field: string, text: string): TextBuffer | undefined {
    if (text === "") return undefined;
    this.noteOutput();
    if (this.block?.kind !== channel && this.blocks.length < MAX_IMPLICIT_BLOCKS) this.openBlock(channel);
    const track = this.textTrack(channel, field);
    this.output.append(track, text);
    return track.text;
  }

  call(piece: CallPiece): TextBuffer | undefined {
    const isEmpty = piece.id === "" && piece.name === "" && piece.arguments === "";
    const current = this.continuedCall(piece);
    if (isEmpty && !current && !(typeof piece.slot === "object" && piece.type === "function")) return undefined;
    const call = current && !current.isReplacedBy(piece) ? current : this.openCall(piece, current);
    if (!isEmpty) this.noteOutput();
    if (piece.name !== "" || call !== current) this.output.mark("call", piece.name, this.index, call.position);
    call.absorb(piece, this.output.event);
    if (piece.arguments === "") return undefined;
    this.output.append(call.args, piece.arguments);
    return call.args.text;
  }

  endCommentary(): void {
    this.answerStart = this.content?.text.length ?? 0;
  }

  openBlock(kind: BlockKind): Block {
    this.block = { kind, event: this.output.event, signature: "" };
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
    this.tokenLog.add(this.output.event, tokens);
  }

  otherOutput(kind: string): void {
    this.otherOutputs.add(kind);
    if (this.block?.kind !== "other") this.openBlock("other");
    this.output.mark("note", kind);
  }

  finish(finish: Finish): void {
    this.output.mark("finish", finish.said, this.index);
    this.lastFinish = finish;
    const { said, meaning, matchedStop } = finish;
    if (!this.firstFinish) this.firstFinish = { said, meaning, matchedStop, event: this.output.event };
    // A filter may act after the model has finished.
    else if (finish.meaning !== "content_filter") this.flaws.note("finish-repeated", this.output.event, finish.said);
    else if (this.firstFinish.meaning !== "content_filter") this.flaws.note("late-filter", this.output.event);
  }

  flaw(flaw: ProtocolFlaw, detail: string): void {
    this.flaws.note(flaw, this.output.event, detail);
  }

  private findText(channel: TextChannel): DeltaTrack | undefined {
    for (const track of this.texts) if (track.channel === channel) return track;
    return undefined;
  }

  private noteOutput(): void {
    const { event } = this.output;
    this.firstOutputEvent ??= event;
    if (this.firstFinish && event > this.firstFinish.event) this.flaws.note("output-after-finish", event);
  }

  private textTrack(channel: TextChannel, field: string): DeltaTrack {
    for (const track of this.texts) if (track.source === field && track.channel === channel) return track;
    const track = this.output.addTrack(channel, this.index, field);
    this.texts.push(track);
    return track;
  }

  private continuedCall({ slot, id, name }: CallPiece): CallBuilder | undefined {
    if (slot !== undefined) return this.callsBySlot.get(slot);
    // With no index, an id seen before points back at its call, unless the piece names a call anew.
    return (id !== "" && name === "" ? this.calls.findLast((call) => call.id === id) : undefined) ?? this.calls.at(-1);
  }

  private openCall(piece: CallPiece, replaced: Call | undefined): CallBuilder {
    const position = this.calls.length;
    if (position === MAX_CALLS)
      throw new UserError(`A choice has over ${formatNumber(MAX_CALLS)} tool calls, which is the limit.`);
    const call = new CallBuilder(
      position,
      this.output.event,
      this.output.addTrack("arguments", this.index, position),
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

/** What a choice says, in the form that a later request's history has. */
export function messageOfChoice(choice: Choice | undefined): AssistantMessage {
  return {
    content: choice?.content?.text.toString() ?? "",
    reasoning: choice?.reasoning?.text.toString() ?? "",
    reasoningFields: choice?.reasoning && [String(choice.reasoning.source)],
    calls: (choice?.calls ?? []).map(({ id, type, name, args, restatedArguments }) => ({
      id,
      type,
      name,
      arguments: restatedArguments ?? args.text.toString(),
    })),
    signatures: (choice?.blocks ?? []).map(({ signature }) => signature).filter(Boolean),
  };
}

export function textIn({ texts }: Choice, channel: TextChannel): string | undefined {
  const tracks = texts.filter((track) => track.channel === channel);
  return tracks.length > 0 ? tracks.map(({ text }) => text.toString()).join("\n") : undefined;
}
