import { PackedBytes } from "../packed";
import type { TraceSink } from "../types";
import { type Call, CallTracker } from "./calls";
import { PastedStream } from "./strand";
import type { Find, Payload } from "./types";

/** Older responses are not looked through for the owner of a payload that has no id, and are closed once finished. */
const MAX_IN_FLIGHT = 256;

/** Sorts the payloads of a paste into answers: by their ids where they have any, else by their order. */
export class Router {
  /** The latest streams, and the older ones that may still go on. */
  private readonly strands: PastedStream[] = [];
  private readonly stragglers: PastedStream[] = [];
  private readonly byId = new Map<string, PastedStream>();
  private readonly frames = new PackedBytes();
  private readonly calls = new CallTracker((call) => this.open(call));
  private current: PastedStream | undefined;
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
    for (const strand of [...this.stragglers, ...this.strands]) strand.end(this.gaps);
  }

  private addPayload(payload: Payload): void {
    const strand = this.ownerOf(payload);
    if (!strand) return;
    this.current = strand;
    const { id } = payload.info;
    if (id && !strand.isComplete) {
      this.byId.set(id, strand);
      strand.ids.add(id);
    }
    strand.add(payload, this.gaps);
  }

  private ownerOf(payload: Payload): PastedStream | undefined {
    const { shape, info } = payload;
    const { current, calls } = this;
    switch (shape) {
      case "done":
        return this.strandToEnd();
      case "chunk":
      case "delta":
        return (
          (info.sequence === undefined ? this.ownerOfChunk(payload) : this.ownerOfEvent(payload)) ?? this.begin(payload)
        );
      case "whole":
      case "message":
        return this.begin(payload);
      default:
        if (current && !calls.pending?.head && !current.isDone && !current.isComplete) return current;
        if (calls.isForeign) return undefined;
        return shape !== "other" || calls.pending?.head ? this.begin(payload) : undefined;
    }
  }

  private ownerOfChunk({ api, info: { id, opens }, value }: Payload): PastedStream | undefined {
    const { current, comesAgain, calls } = this;
    const known = id ? this.byId.get(id) : current;
    if (known) {
      const followsHead = calls.pending?.head !== undefined && (known.isDone || !id);
      return followsHead || known.isComplete || api?.startsNext(value, known) ? undefined : known;
    }
    if (!current || current.isDone || current.isComplete || calls.pending?.head) return undefined;
    if (comesAgain(current.id) || (comesAgain(id) && ((opens && current.id !== "") || current.isFinished)))
      return undefined;
    // What is left is a server that changes the id within a response, or a response that follows a finished one.
    return api?.startsNext(value, current) ? undefined : current;
  }

  /** Only some events name their response. A new item belongs to the one whose numbering it continues. */
  private ownerOfEvent({ info: { id, opens, sequence } }: Payload): PastedStream | undefined {
    if (opens) return undefined;
    const known = this.byId.get(id);
    if (known) return known;
    const open = this.strands.filter(({ isFinished }) => !isFinished);
    if (open.length <= 1) return open[0] ?? (this.current?.isComplete ? undefined : this.current);
    const next = open.filter(({ nextSequence }) => nextSequence === sequence);
    if (next.length === 1) return next[0];
    if (next.length === 0 && this.current && !open.some((other) => other !== this.current && this.comesAgain(other.id)))
      return this.current;
    for (const strand of open) strand.exchange.lose("events");
    return undefined;
  }

  private strandToEnd(): PastedStream | undefined {
    const { current, strands } = this;
    const isOver = ({ id, isDone, isComplete }: PastedStream): boolean =>
      !isDone && !isComplete && !this.comesAgain(id);
    if (current && (isOver(current) || (strands.length === 1 && !current.isComplete))) return current;
    return strands.findLast((strand) => strand.isFinished && isOver(strand));
  }

  private begin({ shape, info, line }: Payload): PastedStream {
    const isPiece = shape === "chunk" || shape === "delta" || shape === "broken";
    const isStart = !isPiece || info.opens === true;
    const call = this.calls.take(isStart);
    const strand = this.open(call ?? { line });
    const mayBeStart = info.opens === undefined && this.gaps === 0;
    if (!isStart && !strand.followsCall && !mayBeStart) strand.exchange.lose("events");
    return strand;
  }

  private open(call: Call): PastedStream {
    const strand = new PastedStream(this.sink, this.frames, call, this.gaps);
    this.strands.push(strand);
    if (this.strands.length > MAX_IN_FLIGHT) this.retire(this.strands.shift() as PastedStream);
    return strand;
  }

  private retire(strand: PastedStream): void {
    if (!strand.isFinished || this.comesAgain(strand.id)) this.stragglers.push(strand);
    else {
      for (const id of strand.ids) if (this.byId.get(id) === strand) this.byId.delete(id);
      strand.end(this.gaps);
    }
  }
}
