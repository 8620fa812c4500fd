import { asArray, asInteger, asObject, asText, copyOf, isObject, type JsonObject } from "../../json/values";
import { quoted } from "../../util/words";
import type { DeltaSink, Finish } from "../deltas";
import { errorIn } from "../errors";
import { readUsage } from "../openai/common";
import { findMissingField } from "./fields";
import { PART_KINDS, type PartKind, partPosition, ResponseItem } from "./items";
import { readResponsesRequest } from "./request";

const TERMINAL = new Set(["completed", "incomplete", "failed"]);
const STRUCTURAL = new Set([
  "created",
  "in_progress",
  "queued",
  "output_item",
  "content_part",
  "reasoning_summary_part",
]);

/** Reads one response: its stream of events, or the non-streaming response object. */
export class ResponsesDecoder {
  private readonly items: ResponseItem[] = [];
  private readonly byIndex = new Map<number, ResponseItem>();
  private id = "";
  private started = false;
  /** The stream was resumed in the middle, so items may have started before the first event. */
  private resumed = false;
  private ended = false;
  private hasEchoed = false;
  private lastSequence = Number.NEGATIVE_INFINITY;
  /** The split type is cached, because splitting it for every event would take a third of the time. */
  private lastType = "";
  private typeWords: string[] = [];

  constructor(private readonly sink: DeltaSink) {}

  read(payload: JsonObject, isStream: boolean): void {
    const { sink } = this;
    if (!isStream) {
      this.readEnvelope(payload, sink);
      this.readEnding(payload, asText(payload.status) || "completed", sink);
      return;
    }
    const type = asText(payload.type);
    if (type !== this.lastType) this.typeWords = type.split(".");
    this.lastType = type;
    const [family, subject = "", action] = this.typeWords;
    const kind = PART_KINDS.get(subject);
    const isKnown = family === "response" && (kind !== undefined || STRUCTURAL.has(subject) || TERMINAL.has(subject));
    if (!(isKnown && kind && action === "delta"))
      sink.note(family === "response" ? type.slice("response.".length) : type);
    if (subject === "audio") sink.choice(0).otherOutput("audio");
    if (type === "response.audio.transcript.delta")
      sink.choice(0).text("transcript", "audio.transcript", asText(payload.delta));
    if (!isKnown) return;
    const missing = findMissingField(
      subject,
      payload,
      kind && (action === "delta" ? action : action === "done" ? kind.member : undefined),
    );
    // People trim empty lists from what they paste.
    if (missing && !(sink.isPasted && /\.(output|content)$/.test(missing)))
      sink.flaw("responses/missing-field", `${type} has no ${missing}`);
    sink.choice(0);
    this.checkOrder(type, asInteger(payload.sequence_number), sink);
    if (isObject(payload.response)) this.readEnvelope(payload.response, sink);
    if (kind) this.readText(kind, action, payload, sink);
    else if (subject === "output_item") this.readItem(action, payload, sink);
    else if (subject === "content_part")
      this.itemOf(payload, "message", sink).announced.content.add(partPosition(payload));
    else if (subject === "reasoning_summary_part")
      this.itemOf(payload, "reasoning", sink).announced.summary.add(partPosition(payload));
    else if (TERMINAL.has(subject)) this.readTerminal(subject, asObject(payload.response), sink);
  }

  private checkOrder(type: string, sequence: number | undefined, sink: DeltaSink): void {
    if (!this.started) {
      this.started = true;
      const followsCreated = sequence === 1 && /^response\.(queued|in_progress)$/.test(type);
      this.resumed =
        ((sequence ?? 0) > 1 || followsCreated || /[?&]starting_after=/.test(sink.sent?.url ?? "")) &&
        type !== "response.created";
      if (this.resumed) sink.lose("events");
      if (type !== "response.created" && !this.resumed)
        sink.flaw("responses/event-order", `the first event is ${type}, not response.created`);
    }
    if (this.ended) sink.flaw("responses/event-order", `${type} follows the terminal event`);
    if (sequence === undefined) sink.flaw("responses/sequence", `${type} has no sequence_number`);
    else if (sequence <= this.lastSequence)
      sink.flaw("responses/sequence", `sequence_number ${sequence} follows ${this.lastSequence}`);
    this.lastSequence = sequence ?? this.lastSequence;
  }

  private readEnvelope(response: JsonObject, sink: DeltaSink): void {
    const id = asText(response.id);
    this.id ||= id;
    if (id && id !== this.id)
      sink.flaw("responses/id-mismatch", `the response id changes from ${quoted(this.id)} to ${quoted(id)}`);
    sink.envelope(this.id, asText(response.model));
    if (this.hasEchoed || sink.sent?.body || !(response.tools || response.max_output_tokens)) return;
    this.hasEchoed = true;
    const { tools, max_output_tokens } = response;
    sink.echoRequest(readResponsesRequest(asObject(copyOf({ tools, max_output_tokens }))));
  }

  private readItem(action: string | undefined, event: JsonObject, sink: DeltaSink): void {
    const item = asObject(event.item);
    if (action === "added") this.addItem(asInteger(event.output_index), asText(item.type), sink).open(item);
    else this.itemOf(event, asText(item.type), sink).close(item);
  }

  private readText(kind: PartKind, action: string | undefined, event: JsonObject, sink: DeltaSink): void {
    if (action !== "delta" && action !== "done") return;
    const item = this.itemOf(event, kind.item, sink);
    const position = partPosition(event);
    if (kind.list && !item.announced[kind.list].has(position) && !this.resumed) {
      const opener = kind.list === "summary" ? "reasoning_summary_part" : "content_part";
      sink.flaw("responses/event-order", `the text of item ${item.index} is sent before its ${opener}.added event`);
    }
    if (action === "delta") item.delta(kind, position, event);
    else item.finishPart(kind, position, event);
  }

  private addItem(index: number | undefined, type: string, sink: DeltaSink): ResponseItem {
    const early = index === undefined ? undefined : this.byIndex.get(index);
    if (early?.unannounced && early.type === type) {
      early.unannounced = false;
      return early;
    }
    if (early && !early.unannounced)
      sink.flaw("responses/id-mismatch", `a second item starts at output_index ${index}`);
    const item = new ResponseItem(this.items.length, type, sink);
    this.byIndex.set(index ?? this.items.length, item);
    this.items.push(item);
    return item;
  }

  /** Adds an item that had finished before the stream was resumed. */
  private addMissedItem(type: string): ResponseItem {
    const item = new ResponseItem(this.items.length, type, this.sink);
    this.items.push(item);
    return Object.assign(item, { isMissed: true });
  }

  private itemOf(event: JsonObject, type: string, sink: DeltaSink): ResponseItem {
    const index = asInteger(event.output_index);
    const { id: ownId, call_id } = asObject(event.item);
    const id = asText(event.item_id ?? ownId ?? call_id);
    let item = index === undefined ? this.itemWithId(id, type) : this.byIndex.get(index);
    if (!item) {
      item = this.addItem(index, type, sink);
      item.unannounced = true;
      item.lacksStart = this.resumed;
      if (!this.resumed)
        sink.flaw(
          "responses/event-order",
          `${asText(event.type)} is sent before the output_item.added event of its item`,
        );
    }
    item.checkId(asText(event.item_id));
    return item;
  }

  private itemWithId(id: string, type: string): ResponseItem | undefined {
    return this.items.findLast((item) => item.hasId(id)) ?? this.items.findLast((item) => item.type === type);
  }

  private readTerminal(subject: string, response: JsonObject, sink: DeltaSink): void {
    if (this.ended) return;
    this.ended = true;
    const status = asText(response.status) || subject;
    if (status !== subject && subject !== "failed") {
      sink.flaw("responses/done-mismatch", `response.${subject} has the status ${quoted(status)}`);
    }
    const open = this.items.find((item) => !item.closed && item.hasText);
    if (open && status === "completed")
      sink.flaw("responses/event-order", `item ${open.index} is still open at response.completed`);
    this.readEnding(response, subject === "completed" ? status : subject, sink);
    sink.done();
  }

  private readEnding(response: JsonObject, status: string, sink: DeltaSink): void {
    const choice = sink.choice(0);
    if (status === "failed") sink.error(errorIn(response) ?? "The response failed.");
    this.readOutput(asArray(response.output).map(asObject), status === "failed", sink);
    choice.finish({ said: status, meaning: meaningOf(status, response), matchedStop: false });
    if (isObject(response.usage)) sink.usage(readUsage(response.usage));
  }

  private readOutput(output: JsonObject[], failed: boolean, sink: DeltaSink): void {
    const unmatched = new Set(this.items);
    if (failed && unmatched.size > 0) return;
    for (const [position, entry] of output.entries()) {
      const type = asText(entry.type);
      // Match by position, unless an item was dropped and the later items moved up.
      const atPosition = this.resumed || output.length >= this.items.length ? this.byIndex.get(position) : undefined;
      const isInPlace = atPosition?.type === type && atPosition.hasId(asText(entry.id)) && unmatched.has(atPosition);
      const alike = isInPlace ? [atPosition] : [...unmatched].filter((item) => item.type === type);
      const item =
        alike.find((item) => item.hasId(asText(entry.id))) ??
        alike.find((item) => item === atPosition) ??
        (this.resumed ? this.addMissedItem(type) : (alike[0] ?? this.addItem(undefined, type, sink)));
      if (atPosition?.type === type && atPosition !== item) atPosition.checkId(asText(entry.id));
      unmatched.delete(item);
      item.close(entry);
    }
    for (const { index, type } of unmatched)
      sink.flaw("responses/done-mismatch", `the final output is missing item ${index} (${type}), which was streamed`);
  }
}

function meaningOf(status: string, response: JsonObject): Finish["meaning"] {
  if (status === "completed") return "stop";
  if (status === "failed") return "error";
  if (status !== "incomplete") return /^(queued|in_progress|cancelled)$/.test(status) ? "other" : "unknown";
  const reason = asText(asObject(response.incomplete_details).reason);
  if (reason === "content_filter") return reason;
  return /^(max_\w*tokens|length)$/.test(reason) ? "length" : "other";
}
