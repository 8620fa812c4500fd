import { asArray, asObject, asText, type JsonObject } from "../../json/values";
import { PackedBytes } from "../packed";
import type { TraceSink } from "../types";
import { type Call, CallTracker } from "./calls";
import { firstChoice, hasOutput, idOf, outputOf } from "./shapes";
import { Strand } from "./strand";
import type { Find, Payload } from "./types";

/** More answers than this are not looked through for the owner of a payload that has no id. */
const MAX_IN_FLIGHT = 256;

/** Sorts the payloads of a paste into answers: by their ids where they have any, else by their order. */
export class Router {
  private readonly strands: Strand[] = [];
  private readonly byId = new Map<string, Strand>();
  private readonly frames = new PackedBytes();
  private readonly calls = new CallTracker((call) => this.open(call));
  private current: Strand | undefined;
  private gaps = 0;

  constructor(
    private readonly sink: TraceSink,
    private readonly comesAgain: (id: string) => boolean,
  ) {}

  get isEmpty(): boolean {
    return this.strands.length === 0;
  }

  add(find: Find): void {
    const { pending } = this.calls;
    if (find.kind === "payload") this.addPayload(find);
    else if (find.kind === "gap") {
      this.gaps++;
      if (pending) pending.hasGap = true;
    } else if (find.kind === "exit") {
      const call = pending ?? this.current?.call;
      if (call) call.ending ??= find.ending;
    } else this.calls.add(find);
  }

  end(): void {
    this.calls.end();
    for (const strand of this.strands) strand.end(this.gaps);
  }

  private addPayload(payload: Payload): void {
    const strand = this.ownerOf(payload);
    if (!strand) return;
    this.current = strand;
    const id = idOf(payload.value);
    if (id && !strand.isUnary) this.byId.set(id, strand);
    strand.add(payload, this.gaps);
  }

  private ownerOf(payload: Payload): Strand | undefined {
    const { shape, value } = payload;
    const { current, calls } = this;
    switch (shape) {
      case "done":
        return this.strandToEnd();
      case "chunk":
      case "delta":
        return (isResponsesEvent(value) ? this.ownerOfEvent(value) : this.ownerOfChunk(value)) ?? this.begin(payload);
      case "whole":
      case "message":
        return this.begin(payload);
      default:
        if (current && !calls.pending?.head && !current.isDone && !current.isUnary) return current;
        if (calls.isForeign) return undefined;
        return shape !== "other" || calls.pending?.head ? this.begin(payload) : undefined;
    }
  }

  private ownerOfChunk(value: JsonObject): Strand | undefined {
    const { current, comesAgain, calls } = this;
    const id = idOf(value);
    const opens = opensAnswer(value);
    const known = id ? this.byId.get(id) : current;
    if (known) {
      // Mock servers repeat an id, and deltas have none.
      const isBareRole = opens && !hasOutput(outputOf(value)) && asArray(value.choices).length > 0;
      const restarts = known.isDone ? opens : isBareRole && (known.isFinished || (!id && !known.lastHadRole));
      const followsHead = calls.pending?.head !== undefined && (known.isDone || !id);
      return restarts || followsHead || known.isUnary ? undefined : known;
    }
    if (!current || current.isDone || current.isUnary || calls.pending?.head) return undefined;
    if (comesAgain(current.id) || (comesAgain(id) && opens && current.id !== "")) return undefined;
    // What is left is a server that changes the id within an answer, or an answer that follows a finished one.
    return current.isFinished && (comesAgain(id) || asArray(value.choices).length > 0) ? undefined : current;
  }

  /** Only some events name their response. A new item belongs to the one whose numbering it continues. */
  private ownerOfEvent(value: JsonObject): Strand | undefined {
    if (value.type === "response.created") return undefined;
    const known = this.byId.get(idOf(value));
    if (known) return known;
    const open = this.inFlight().filter(({ isFinished }) => !isFinished);
    if (open.length <= 1) return open[0] ?? (this.current?.isUnary ? undefined : this.current);
    const next = open.filter(({ nextSequence }) => nextSequence === value.sequence_number);
    if (next.length === 1) return next[0];
    if (next.length === 0 && this.current && !open.some((other) => other !== this.current && this.comesAgain(other.id)))
      return this.current;
    for (const strand of open) strand.exchange.lose("events");
    return undefined;
  }

  private strandToEnd(): Strand | undefined {
    const { current, strands } = this;
    const isOver = ({ id, isDone, isUnary }: Strand): boolean => !isDone && !isUnary && !this.comesAgain(id);
    if (current && (isOver(current) || (strands.length === 1 && !current.isUnary))) return current;
    return this.inFlight().findLast((strand) => strand.isFinished && isOver(strand));
  }

  private inFlight(): Strand[] {
    return this.strands.slice(-MAX_IN_FLIGHT);
  }

  private begin({ shape, value, line }: Payload): Strand {
    const isPiece = shape === "chunk" || shape === "delta" || shape === "broken";
    const isStart = !isPiece || opensAnswer(value);
    const call = this.calls.take(isStart);
    const strand = this.open(call ?? { line });
    // Legacy completions have no opening chunk to miss.
    const mayBeStart = "text" in firstChoice(value) && this.gaps === 0;
    if (!isStart && !strand.followsCall && !mayBeStart) strand.exchange.lose("events");
    return strand;
  }

  private open(call: Call): Strand {
    const strand = new Strand(this.sink, this.frames, call, this.gaps);
    this.strands.push(strand);
    return strand;
  }
}

function isResponsesEvent({ type }: JsonObject): boolean {
  return asText(type).startsWith("response.");
}

function opensAnswer(value: JsonObject): boolean {
  const { index, finish_reason } = firstChoice(value);
  // Azure opens with a chunk of filter results.
  if (value.type === "response.created" || "prompt_filter_results" in value) return true;
  // Some servers put the role on every chunk, even that of a second call.
  const { role, tool_calls } = outputOf(value);
  return Boolean(role) && !finish_reason && !index && !asObject(asArray(tool_calls)[0]).index;
}
