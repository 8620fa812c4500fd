import { asArray, asInteger, asObject, asText, copyOf, type JsonObject } from "../../json/values";
import { TextBuffer } from "../../util/text-buffer";
import { quoted } from "../../util/words";
import { callPiece, type DeltaSink, type TextChannel } from "../deltas";
import { readTokens } from "../openai/tokens";
import { toolsLoadedBy } from "./request";

/** A kind of text that a Responses item holds. */
export interface PartKind {
  item: string;
  channel: TextChannel | "call";
  field: string;
  /** The member that has the whole text in a `.done` event or a finished item. */
  member: string;
  /** The item's list in which the part must be announced before its text. */
  list?: "content" | "summary";
}

const OUTPUT_TEXT: PartKind = {
  item: "message",
  channel: "content",
  field: "output_text",
  member: "text",
  list: "content",
};
const REASONING_TEXT: PartKind = { item: "reasoning", channel: "reasoning", field: "reasoning_text", member: "text" };
const SUMMARY_TEXT: PartKind = {
  item: "reasoning",
  channel: "reasoning",
  field: "summary_text",
  member: "text",
  list: "summary",
};
const ARGUMENTS: PartKind = { item: "function_call", channel: "call", field: "arguments", member: "arguments" };
const INPUT: PartKind = { item: "custom_tool_call", channel: "call", field: "input", member: "input" };

/** By the middle of an event's type: `response.NAME.delta`. */
export const PART_KINDS = new Map<string, PartKind>([
  ["output_text", OUTPUT_TEXT],
  ["refusal", { item: "message", channel: "refusal", field: "refusal", member: "refusal", list: "content" }],
  ["reasoning_text", REASONING_TEXT],
  ["reasoning", REASONING_TEXT],
  ["reasoning_summary_text", SUMMARY_TEXT],
  ["function_call_arguments", ARGUMENTS],
  ["custom_tool_call_input", INPUT],
]);

interface Part {
  kind: PartKind;
  text: TextBuffer;
  done: boolean;
}

/** One item of a response's output. Its text may come in deltas, in `.done` events, in the final output, or all three. */
export class ResponseItem {
  closed = false;
  /** Its events came before its `output_item.added`. */
  unannounced = false;
  /** The stream was resumed inside it. */
  lacksStart = false;
  /** It was over before the stream was resumed. */
  isMissed = false;
  /** The indexes of the parts that have been added. */
  readonly announced = { content: new Set<number>(), summary: new Set<number>() };
  /** It is a message, reasoning or a call, and not the work of a tool that the server runs. */
  readonly hasText: boolean;
  private namespace = "";
  private readonly recovered = new Set<string>();
  private id = "";
  private callId = "";
  private name = "";
  private readonly parts = new Map<string, Part>();
  private readonly callKind: PartKind | undefined;

  constructor(
    readonly index: number,
    readonly type: string,
    private readonly sink: DeltaSink,
  ) {
    this.callKind = [ARGUMENTS, INPUT].find((kind) => kind.item === type);
    this.hasText = this.callKind !== undefined || type === "message" || type === "reasoning";
    if (!this.hasText) sink.choice(0).otherOutput(type);
  }

  /** llama.cpp sends no output_index, and gives a call's `call_id` as `item_id`. */
  answersTo(id: string): boolean {
    return id !== "" && (id === this.id || id === this.callId);
  }

  checkId(id: string): void {
    if (id === "" || this.answersTo(id)) return;
    if (this.id === "") this.id = id;
    else
      this.sink.flaw(
        "responses/id-mismatch",
        `item ${this.index} had the id ${quoted(this.id)}, and now ${quoted(id)}`,
      );
  }

  open(item: JsonObject): void {
    this.describe(item);
    for (const list of ["content", "summary"] as const)
      for (const position of asArray(item[list]).keys()) this.announced[list].add(position);
  }

  /** Takes in the item as `output_item.added`, `.done` or the final output shows it. */
  private describe(item: JsonObject): void {
    this.checkId(asText(item.id));
    if (!this.callKind) return;
    const callId = asText(item.call_id);
    if (this.callId && callId && callId !== this.callId) {
      this.sink.flaw(
        "responses/id-mismatch",
        `item ${this.index} had the call_id ${quoted(this.callId)}, and now ${quoted(callId)}`,
      );
    }
    const newId = this.callId ? "" : callId;
    const newName = this.name ? "" : asText(item.name);
    this.namespace ||= asText(item.namespace);
    this.callId += newId;
    this.name += newName;
    this.emitCall(newId, newName, "");
  }

  delta(kind: PartKind, position: number, event: JsonObject): void {
    const part = this.part(kind, position);
    if (part.done || this.closed)
      this.sink.flaw("responses/event-order", `a delta of item ${this.index} follows its .done event`);
    this.emit(part, event.delta, event);
  }

  /** Takes in the whole text of a part, which counts only if no delta brought any. */
  whole(kind: PartKind, position: number, holder: JsonObject): void {
    const part = this.part(kind, position);
    const value = holder[kind.member];
    part.done = true;
    if (part.text.length === 0) this.emit(part, value, holder);
    else if (typeof value === "string") this.compare(part.text.toString(), value, kind);
  }

  close(item: JsonObject): void {
    this.describe(item);
    const isFirst = !this.closed;
    this.closed = true;
    if (isFirst && item.tools) this.sink.loadTools(toolsLoadedBy(asObject(copyOf(item))));
    if (this.callKind) this.whole(this.callKind, 0, item);
    const pieces = [...asArray(item.content), ...asArray(item.summary)].map(asObject);
    for (const kind of new Set(PART_KINDS.values())) {
      if (kind.item !== this.type || kind.channel === "call") continue;
      // Servers number their parts loosely, so an item is compared as a whole.
      const own = pieces.filter((piece) => kindOfPiece(piece, this.type) === kind);
      const streamed = [...this.parts.values()]
        .flatMap((part) => (part.kind === kind ? [part.text.toString()] : []))
        .join("");
      if (streamed === "") for (const [position, piece] of own.entries()) this.whole(kind, position, piece);
      // Reasoning is often left out of the finished item on purpose.
      else if (own.length > 0 || kind.channel !== "reasoning") {
        this.compare(streamed, own.map((piece) => asText(piece[kind.member])).join(""), kind);
      }
    }
    if (isFirst && !this.isMissed && item.phase === "commentary") this.sink.choice(0).endCommentary();
  }

  private compare(streamed: string, whole: string, { field, channel }: PartKind): void {
    // OpenAI itself may write a summary anew at its end.
    if (streamed === whole || field === SUMMARY_TEXT.field) return;
    if (this.lacksStart && channel !== "call" && !this.recovered.has(field)) {
      this.recovered.add(field);
      this.recover(field, whole);
    }
    if (channel === "call") this.sink.choice(0).restateCall(this, whole);
    let at = 0;
    while (streamed[at] === whole[at]) at++;
    const from = Math.max(0, at - 15);
    const [before, after] = [streamed, whole].map((text) => quoted(text.slice(from)));
    this.sink.flaw(
      "responses/done-mismatch",
      `item ${this.index} streamed its ${field} as ${before}, and ends with ${after}`,
    );
  }

  private recover(field: string, text: string): void {
    this.sink.choice(0).text("recovered", `the finished ${field} of ${this.id || `item ${this.index}`}`, text);
  }

  private part(kind: PartKind, position: number): Part {
    const key = kind.field + position;
    const part = this.parts.get(key) ?? { kind, text: new TextBuffer(), done: false };
    this.parts.set(key, part);
    return part;
  }

  private emit({ kind, text }: Part, value: unknown, holder: JsonObject): void {
    const choice = this.sink.choice(0);
    if (kind.channel === "call") {
      text.append(this.emitCall("", "", value));
      return;
    }
    text.append(asText(value));
    if (this.isMissed) this.recover(kind.field, asText(value));
    else choice.text(kind.channel, kind.field, asText(value));
    const tokens = readTokens(holder);
    if (tokens.length > 0) choice.tokens(tokens);
  }

  private emitCall(id: string, name: string, value: unknown): string {
    const piece = callPiece(this, id, this.callKind === INPUT ? "custom" : "function", name, value);
    if (this.namespace) piece.namespace = this.namespace;
    this.sink.choice(0).call(piece);
    return piece.arguments;
  }
}

function kindOfPiece(piece: JsonObject, itemType: string): PartKind | undefined {
  if (piece.type === "summary_text") return SUMMARY_TEXT;
  if (itemType === "reasoning") return REASONING_TEXT;
  return piece.type === "text" ? OUTPUT_TEXT : PART_KINDS.get(asText(piece.type));
}

export function partPosition(event: JsonObject): number {
  return asInteger(event.content_index ?? event.summary_index) ?? 0;
}
