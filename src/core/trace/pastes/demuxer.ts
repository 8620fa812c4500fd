import { asObject, parseJson } from "../../json/values";
import { PackedBytes } from "../packed";
import type { TraceSink } from "../types";
import { CallTracker, type HttpCall } from "./calls";
import { PastedStream } from "./stream";
import type { PasteItem, Payload } from "./types";
import { NOT_KEPT } from "./value-scanner";

/** Older responses are not looked through for the owner of a payload that has no id, and are closed once finished. */
const MAX_IN_FLIGHT = 256;
/** A finished response stays open for this many more, as its usage or end marker may come late. */
const MAX_FINISHED = 8;

/** Sorts the payloads of a paste into answers: by their ids where they have any, else by their order. */
export class StreamDemuxer {
  /** The latest streams, and the older ones that may still go on. */
  private readonly streams: PastedStream[] = [];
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
    return this.streams.length === 0;
  }

  add(find: PasteItem): void {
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
    for (const stream of [...this.stragglers, ...this.streams]) stream.end(this.gaps);
  }

  private addPayload(given: Payload): void {
    const endsStream = given.info.mayEndStream && this.byId.get(given.info.id)?.isFinished === false;
    const payload: Payload = endsStream ? { ...given, shape: "chunk" } : given;
    const stream = this.ownerOf(payload);
    if (!stream) return;
    this.current = stream;
    const { id } = payload.info;
    if (id && !stream.isComplete && this.byId.get(id) !== stream) {
      this.byId.set(id, stream);
      stream.ids.add(id);
    }
    stream.add(payload, this.gaps);
  }

  private ownerOf(payload: Payload): PastedStream | undefined {
    const { shape, info } = payload;
    const { current, calls } = this;
    switch (shape) {
      case "done":
        return this.streamToEnd();
      case "chunk":
      case "delta":
        return (
          (info.sequence === undefined ? this.ownerOfChunk(payload) : this.ownerOfEvent(payload)) ?? this.begin(payload)
        );
      case "whole":
      case "message":
        return this.begin(payload);
      default:
        if (
          current &&
          !calls.pending?.head &&
          !current.isDone &&
          !current.isComplete &&
          !(current.isFinished && calls.pending)
        )
          return current;
        if (calls.isForeign) return undefined;
        return shape !== "other" || calls.pending?.head ? this.begin(payload) : undefined;
    }
  }

  private ownerOfChunk({ api, info: { id, opens, text }, value, data }: Payload): PastedStream | undefined {
    const startsNext = (stream: PastedStream): boolean | undefined =>
      api?.startsNext(value === NOT_KEPT ? asObject(parseJson(data)) : value, stream);
    const { current, comesAgain, calls } = this;
    const known = id ? this.byId.get(id) : current;
    // Ollama has only a thousand ids, so they recur.
    if (known?.isFinished && known !== current && opens && text !== "") return undefined;
    if (known) {
      const followsHead = calls.pending?.head !== undefined && (known.isDone || !id);
      // Nearly every chunk leaves here.
      if (id && !opens && !known.isFinished) return known;
      return followsHead || known.isComplete || startsNext(known) ? undefined : known;
    }
    if (!current || current.isDone || current.isComplete || calls.pending?.head) return undefined;
    if (comesAgain(current.id) || (comesAgain(id) && ((opens && current.id !== "") || current.isFinished)))
      return undefined;
    // What is left is a server that changes the id within a response, or a response that follows a finished one.
    return startsNext(current) ? undefined : current;
  }

  /** Only some events name their response. A new item belongs to the one whose numbering it continues. */
  private ownerOfEvent({ info: { id, opens, sequence } }: Payload): PastedStream | undefined {
    // An opening event that comes again at once is a fault of one response.
    if (opens) return this.current?.pasted.lastOpened && this.current.id === id ? this.current : undefined;
    const known = this.byId.get(id);
    if (known) return known;
    const open = this.streams.filter(({ isFinished }) => !isFinished);
    if (open.length <= 1) return open[0] ?? (this.current?.isComplete ? undefined : this.current);
    const next = open.filter(({ nextSequence }) => nextSequence === sequence);
    if (next.length === 1) return next[0];
    if (next.length === 0 && this.current && !open.some((other) => other !== this.current && this.comesAgain(other.id)))
      return this.current;
    for (const stream of open) stream.lose("events");
    return undefined;
  }

  private streamToEnd(): PastedStream | undefined {
    const { current, streams } = this;
    const isOver = ({ id, isDone, isComplete }: PastedStream): boolean =>
      !isDone && !isComplete && !this.comesAgain(id);
    if (current && (isOver(current) || (streams.length === 1 && !current.isComplete))) return current;
    return streams.findLast((stream) => stream.isFinished && isOver(stream));
  }

  private begin({ shape, info, line }: Payload): PastedStream {
    const isPiece = shape === "chunk" || shape === "delta" || shape === "broken";
    const isStart = !isPiece || info.opens === true;
    const call = this.calls.take(isStart);
    const stream = this.open(call ?? { line });
    const mayBeStart = info.opens === undefined && this.gaps === 0;
    if (!isStart && !stream.followsCall && !mayBeStart) stream.lose("events");
    return stream;
  }

  private open(call: HttpCall): PastedStream {
    const stream = new PastedStream(this.sink, this.frames, call, this.gaps);
    this.streams.push(stream);
    const isOver = (each: PastedStream): boolean => each.isFinished && !this.comesAgain(each.id);
    const oldest = this.streams.slice(0, -MAX_FINISHED).findIndex(isOver);
    if (oldest >= 0) this.retire(this.streams.splice(oldest, 1)[0] as PastedStream);
    if (this.streams.length > MAX_IN_FLIGHT) this.retire(this.streams.shift() as PastedStream);
    return stream;
  }

  private retire(stream: PastedStream): void {
    if (!stream.isFinished || this.comesAgain(stream.id)) this.stragglers.push(stream);
    else {
      for (const id of stream.ids) if (this.byId.get(id) === stream) this.byId.delete(id);
      stream.end(this.gaps);
    }
  }
}
