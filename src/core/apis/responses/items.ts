import { asArray, asInteger, asObject, asText, copyOf, type JsonObject } from "../../json/values";
import { type TextBuffer, TextSpans } from "../../util/text-buffer";
import { measureCommonPrefixLength, quoted } from "../../util/words";
import { createCallPiece, type DeltaSink, type TextChannel } from "../deltas";
import { readTokens } from "../openai/tokens";
import { toolsLoadedBy } from "./request";

/** A kind of text that a Responses item holds. */
export interface PartKind {
  item: string;
  channel: TextChannel | "call";
  field: string;
  /** The field that has the complete text in a `.done` event or a finished item. */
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

/** Keyed by the middle part of an event type: `response.NAME.delta`. */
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
  text: TextSpans;
  done: boolean;
}

/** One item of a response's output. Its text may come in deltas, in `.done` events, in the final output, or all three. */
export class ResponseItem {
  closed = false;
  /** The item's events came before its `output_item.added`. */
  unannounced = false;
  /** The stream was resumed in the middle of this item. */
  lacksStart = false;
  /** The item had finished before the stream was resumed. */
  isMissed = false;
  /** The indexes of the parts that have been added. */
  readonly announced = { content: new Set<number>(), summary: new Set<number>() };
  /** The item is a message, reasoning or a call, and not the output of a server-side tool. */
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
  hasId(id: string): boolean {
    return id !== "" && (id === this.id || id === this.callId);
  }

  checkId(id: string): void {
    if (id === "" || this.hasId(id)) return;
    if (this.id === "") this.id = id;
    else
      this.sink.flaw(
        "responses/id-mismatch",
        `the id of item ${this.index} changes from ${quoted(this.id)} to ${quoted(id)}`,
      );
  }

  open(item: JsonObject): void {
    this.describe(item);
    for (const list of ["content", "summary"] as const)
      for (const position of asArray(item[list]).keys()) this.announced[list].add(position);
  }

  /** Reads the item's ids and name from `output_item.added`, `.done` or the final output. */
  private describe(item: JsonObject): void {
    this.checkId(asText(item.id));
    if (!this.callKind) return;
    const callId = asText(item.call_id);
    if (this.callId && callId && callId !== this.callId) {
      this.sink.flaw(
        "responses/id-mismatch",
        `the call_id of item ${this.index} changes from ${quoted(this.callId)} to ${quoted(callId)}`,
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

  /** Reads the complete text of a part. It is used if no delta had any text, and is otherwise compared. */
  finishPart(kind: PartKind, position: number, holder: JsonObject): void {
    const part = this.part(kind, position);
    const value = holder[kind.member];
    part.done = true;
    if (part.text.isEmpty) this.emit(part, value, holder);
    else if (typeof value === "string") this.compare(part.text.toString(), value, kind);
  }

  close(item: JsonObject): void {
    this.describe(item);
    const isFirst = !this.closed;
    this.closed = true;
    if (isFirst && item.tools) this.sink.loadTools(toolsLoadedBy(asObject(copyOf(item))));
    if (this.callKind) this.finishPart(this.callKind, 0, item);
    const pieces = [...asArray(item.content), ...asArray(item.summary)].map(asObject);
    for (const kind of new Set(PART_KINDS.values())) {
      if (kind.item !== this.type || kind.channel === "call") continue;
      // Servers number parts inconsistently, so the item's concatenated text is compared.
      const own = pieces.filter((piece) => kindOfPiece(piece, this.type) === kind);
      const streamed = [...this.parts.values()]
        .flatMap((part) => (part.kind === kind ? [part.text.toString()] : []))
        .join("");
      if (streamed === "") for (const [position, piece] of own.entries()) this.finishPart(kind, position, piece);
      // Reasoning is often left out of the finished item on purpose.
      else if (own.length > 0 || kind.channel !== "reasoning") {
        this.compare(streamed, own.map((piece) => asText(piece[kind.member])).join(""), kind);
      }
    }
    if (isFirst && !this.isMissed && item.phase === "commentary") this.sink.choice(0).endCommentary();
  }

  private compare(streamed: string, final: string, { field, channel }: PartKind): void {
    // OpenAI itself may rewrite a summary when it finishes.
    if (streamed === final || field === SUMMARY_TEXT.field) return;
    if (this.lacksStart && channel !== "call" && !this.recovered.has(field)) {
      this.recovered.add(field);
      this.recover(field, final);
    }
    if (channel === "call") this.sink.choice(0).restateCall(this, final);
    const from = Math.max(0, measureCommonPrefixLength(streamed, final) - 15);
    const [before, after] = [streamed, final].map((text) => quoted(text.slice(from)));
    this.sink.flaw(
      "responses/done-mismatch",
      `item ${this.index} streamed its ${field} as ${before}, but its final value is ${after}`,
    );
  }

  private recover(field: string, text: string): TextBuffer | undefined {
    return this.sink.choice(0).text("recovered", `the finished ${field} of ${this.id || `item ${this.index}`}`, text);
  }

  private part(kind: PartKind, position: number): Part {
    const key = kind.field + position;
    const part = this.parts.get(key) ?? { kind, text: new TextSpans(), done: false };
    this.parts.set(key, part);
    return part;
  }

  private emit({ kind, text: spans }: Part, value: unknown, holder: JsonObject): void {
    const choice = this.sink.choice(0);
    if (kind.channel === "call") {
      this.emitCall("", "", value, spans);
      return;
    }
    const text = asText(value);
    const buffer = this.isMissed ? this.recover(kind.field, text) : choice.text(kind.channel, kind.field, text);
    if (buffer) spans.addEnd(buffer, text.length);
    const tokens = readTokens(holder);
    if (tokens.length > 0) choice.tokens(tokens);
  }

  private emitCall(id: string, name: string, value: unknown, spans?: TextSpans): void {
    const piece = createCallPiece(this, id, this.callKind === INPUT ? "custom" : "function", name, value);
    if (this.namespace) piece.namespace = this.namespace;
    const buffer = this.sink.choice(0).call(piece);
    if (buffer) spans?.addEnd(buffer, piece.arguments.length);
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
