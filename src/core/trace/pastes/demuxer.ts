import { asObject, parseJson } from "../../json/values";
import { PackedBytes } from "../packed";
import type { TraceSink } from "../types";
import { CallTracker, type HttpCall } from "./calls";
import { LoggedSecrets } from "./secrets";
import { PastedStream } from "./stream";
import type { PasteItem, Payload } from "./types";
import { NOT_KEPT } from "./value-scanner";

/** Older unfinished responses are not looked through for the owner of a payload that has no id. */
const MAX_SEARCHED = 256;
/** A finished response stays open while so many more finish, as its usage may come late. It grows with the streams in flight. */
const KEPT_FINISHED = { least: 8, most: 2048, perStream: 4 };

/** Sorts the payloads of a paste into answers: by their ids or those of their requests, else by their order. */
export class StreamDemuxer {
  readonly secrets = new LoggedSecrets();
  /** The latest streams that have not finished, the older ones, and those that have but are still open. */
  private readonly unfinished: PastedStream[] = [];
  private readonly stragglers = new Set<PastedStream>();
  private readonly finished: PastedStream[] = [];
  private kept = KEPT_FINISHED.least;
  private count = 0;
  private readonly byId = new Map<string, PastedStream>();
  /** The latest stream of each request. */
  private readonly byRequest = new Map<string, PastedStream>();
  private readonly frames = new PackedBytes();
  private readonly calls = new CallTracker((call) => this.open(call));
  private current: PastedStream | undefined;
  private gaps = 0;
  /** A stream has gone on after another's payload, so the order of the lines no longer tells what belongs together. */
  private isInterleaved = false;

  constructor(
    private readonly sink: TraceSink,
    private readonly comesAgain: (id: string) => boolean,
  ) {}

  get isEmpty(): boolean {
    return this.count === 0;
  }

  /** The lines of the requests that no response names, in a log whose responses name theirs. */
  get unansweredLines(): number[] {
    return this.byRequest.size > 0 ? this.calls.waitingLines : [];
  }

  /** The line of a request that the text ends with, unless it is among those. */
  get lastUnansweredLine(): number | undefined {
    const { request, line = 0 } = this.calls.pending ?? {};
    return request?.body && !this.unansweredLines.includes(line) ? line : undefined;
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
    for (const stream of [...this.finished, ...this.stragglers, ...this.unfinished]) stream.end(this.gaps);
  }

  private addPayload(given: Payload): void {
    const endsStream = given.info.mayEndStream && this.byId.get(given.info.id)?.isFinished === false;
    const payload: Payload = endsStream ? { ...given, shape: "chunk" } : given;
    const { requestId, info, shape } = payload;
    const { id } = info;
    const previous = this.current;
    // With the ids of requests, each has a latest stream of its own.
    if (requestId !== undefined && this.byRequest.size > 0 && !previous?.answers(requestId))
      this.current = this.byRequest.get(requestId);
    const stream = this.ownerOf(payload);
    this.current = stream ?? previous;
    if (!stream) return;
    this.isInterleaved ||= stream !== previous && stream.eventCount > 0 && !stream.isFinished;
    if (requestId !== undefined && stream.requestId === undefined) {
      stream.requestId = requestId;
      this.byRequest.set(requestId, stream);
    }
    if (id && !stream.isComplete && this.byId.get(id) !== stream) {
      this.byId.set(id, stream);
      stream.ids.add(id);
    }
    const wasFinished = stream.isFinished;
    if (shape === "done" && this.isInterleaved && requestId === undefined) stream.addLast(payload);
    else stream.add(payload, this.gaps);
    if (stream.isFinished && !wasFinished) this.markFinished(stream);
  }

  private ownerOf(payload: Payload): PastedStream | undefined {
    const { shape, info } = payload;
    const { current, calls } = this;
    switch (shape) {
      case "done":
        return this.streamToEnd(payload);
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
          !(current.isFinished && calls.pending) &&
          !(shape === "error" && this.mayBeOfAnother(payload, current))
        )
          return current;
        if (calls.isForeign) return undefined;
        return shape !== "other" || calls.pending?.head ? this.begin(payload) : undefined;
    }
  }

  /** Whether an error may be that of another request than the stream before it. */
  private mayBeOfAnother({ requestId, framing }: Payload, stream: PastedStream): boolean {
    if (stream.answers(requestId)) return false;
    return this.isInterleaved || (framing !== "sse" && this.comesAgain(stream.id));
  }

  private ownerOfChunk({ api, info: { id, opens, text }, value, data, requestId }: Payload): PastedStream | undefined {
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
    // With many responses in flight, the next chunk of either may lie beyond what is known.
    const isNew = (opens && text === "") || (this.isInterleaved && requestId === undefined);
    if (isNew && id !== "" && current.id !== "") return undefined;
    // What is left is a server that changes the id within a response, or a response that follows a finished one.
    return startsNext(current) ? undefined : current;
  }

  /** Only some events name their response. A new item belongs to the one whose numbering it continues. */
  private ownerOfEvent({ info: { id, opens, sequence }, requestId }: Payload): PastedStream | undefined {
    // An opening event that comes again at once is a fault of one response.
    if (opens) return this.current?.pasted.lastOpened && this.current.id === id ? this.current : undefined;
    const known = this.byId.get(id);
    if (known) return known;
    if (this.current?.answers(requestId)) return this.current;
    const open = this.unfinished;
    if (open.length <= 1) return open[0] ?? (this.current?.isComplete ? undefined : this.current);
    const next = open.filter(({ nextSequence }) => nextSequence === sequence);
    if (next.length === 1) return next[0];
    if (next.length === 0 && this.current && !open.some((other) => other !== this.current && this.comesAgain(other.id)))
      return this.current;
    for (const stream of open) stream.lose("events");
    return undefined;
  }

  private streamToEnd({ requestId }: Payload): PastedStream | undefined {
    const { current } = this;
    const isOver = ({ id, isDone, isComplete }: PastedStream): boolean =>
      !isDone && !isComplete && !this.comesAgain(id);
    const isNamed = current ? current.answers(requestId) : requestId !== undefined;
    const isUnsure = this.isInterleaved && !isNamed && !(current?.isFinished && current.id !== "");
    if (current && !isUnsure && (isOver(current) || (this.count === 1 && !current.isComplete))) return current;
    return isNamed ? undefined : this.finished.findLast((stream) => stream.id !== "" && isOver(stream));
  }

  private begin({ shape, info, line, requestId, isFromHistory }: Payload): PastedStream {
    const isPiece = shape === "chunk" || shape === "delta" || shape === "broken";
    const isStart = !isPiece || info.opens === true;
    const call = this.calls.take(isStart, requestId);
    const stream = this.open(call ?? { line, isFromHistory });
    const mayBeStart = info.opens === undefined && this.gaps === 0;
    if (!isStart && !stream.followsCall && !mayBeStart) stream.lose("events");
    return stream;
  }

  private open(call: HttpCall): PastedStream {
    const { unfinished, stragglers, finished } = this;
    const stream = new PastedStream(this.sink, this.frames, call, this.gaps, this.secrets.latest);
    this.count++;
    if (unfinished.push(stream) > MAX_SEARCHED) stragglers.add(unfinished.shift() as PastedStream);
    const inFlight = this.isInterleaved ? unfinished.length + stragglers.size : 0;
    this.kept = Math.min(KEPT_FINISHED.most, Math.max(this.kept, KEPT_FINISHED.perStream * inFlight));
    for (const old of finished.splice(0, Math.max(0, finished.length - this.kept)))
      if (this.comesAgain(old.id)) finished.push(old);
      else this.retire(old);
    return stream;
  }

  private markFinished(stream: PastedStream): void {
    const at = this.unfinished.indexOf(stream);
    if (at >= 0) this.unfinished.splice(at, 1);
    else this.stragglers.delete(stream);
    this.finished.push(stream);
  }

  private retire(stream: PastedStream): void {
    const { ids, requestId = "" } = stream;
    for (const id of ids) if (this.byId.get(id) === stream) this.byId.delete(id);
    if (this.byRequest.get(requestId) === stream) this.byRequest.delete(requestId);
    stream.end(this.gaps);
  }
}
