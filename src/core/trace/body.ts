import type { Frame } from "../http";
import { createJsonFrame } from "../http";
import { JsonScanner, scanJson } from "../json/scanner";
import { ArrayFramer } from "./array";
import type { LineWindow } from "./lines";
import { type LineHandler, LineSplitter, refuseOversized } from "./lines";
import { SseFramer } from "./sse";

type Line = Parameters<LineHandler>;

/** Elisions are made by hand, in short texts, and only those are searched for them. */
export const LINES_EDITED_BY_HAND = 4096;
const OPENS_SSE = /^(data|event|id|retry)?:/;

/**
 * Cuts a response body into frames, whatever its content type claims: server-sent events,
 * JSON Lines, the items of a JSON array, or else one frame for the whole text.
 */
export class BodyReader {
  private readonly lines = new LineSplitter((text, start, end, number) => this.onLine(text, start, end, number));
  private onLine: LineHandler = (...line) => this.sniff(line);
  private framer: SseFramer | ArrayFramer | undefined;
  /** The lines so far, while the framing is unknown, and whether they could be one JSON document. */
  private held: Line[] = [];
  private readonly document = new JsonScanner();
  private time = Number.NaN;
  private fileLine: number | undefined;
  /** Where the last server-sent event ends, if its lines end in one byte each. */
  private eventEnd = -1;
  /** A saved JSON array is cut into its items only if this is set, because most are no response. */
  readsArrays = false;

  /** `isSaved`: an editor may have indented the body, or put spaces at the ends of its lines.
   * `afterEvent` is offered what follows each server-sent event of a long body. */
  constructor(
    private readonly onFrame: (frame: Frame) => void,
    private readonly isSaved = false,
    private readonly afterEvent?: (window: LineWindow) => void,
  ) {}

  /** Every byte so far belongs to a frame that has been passed on, or to none. */
  get isIdle(): boolean {
    return this.lines.isIdle && this.held.length === 0 && (this.framer?.isIdle ?? true);
  }

  /** `fileLine` is for containers in which the body's lines are not the file's. */
  push(bytes: Uint8Array | string, time: number = Number.NaN, fileLine?: number): void {
    this.time = time;
    this.fileLine = fileLine;
    this.lines.push(bytes);
  }

  /** Where the next event starts, if the last bytes so far are those that ended an event. */
  get nextEventOffset(): number | undefined {
    return this.eventEnd === this.lines.received && this.isIdle ? this.eventEnd : undefined;
  }

  /** Counts an event at `nextEventOffset` that was read in another way. Only for a body that is given file lines. */
  skipEvent(length: number): void {
    this.lines.advance(length);
    this.eventEnd += length;
  }

  end(): void {
    this.lines.end();
    this.framer?.dispatch();
    const [first, last] = [this.held[0], this.held.at(-1)];
    if (first && last) this.emitJson(this.held.map(([text]) => text).join("\n"), first[1], last[2], first[3]);
    this.held = [];
  }

  private sniff(line: Line): void {
    const [text, , end] = line;
    if (this.held.length === 0 && text.trim() === "") return;
    const isFirst = this.held.push(line) === 1;
    const [, start, , firstLine] = this.held[0] as Line;
    refuseOversized(end - start, firstLine);
    const content = this.isSaved ? text.trimStart() : text;
    if (!isFirst || !OPENS_SSE.test(content)) this.document.push(`${text}\n`);
    if (isFirst ? OPENS_SSE.test(content) : text.startsWith("data:")) {
      const sse = new SseFramer((frame) => this.emit(frame));
      this.framer = sse;
      const { isSaved } = this;
      this.decide((text, start, end, number) =>
        sse.line(isSaved && text !== "" && text[0] !== "d" ? text.trim() : text, start, end, number),
      );
    } else if (
      this.held.length <= 2 &&
      (!this.isSaved || this.readsArrays) &&
      /^\s*\[\s*\{/.test(this.held.map(([each]) => each.slice(0, 80)).join(""))
    ) {
      const array = new ArrayFramer((frame) => this.emit(frame));
      this.framer = array;
      this.decide((...each) => array.line(...each));
    } else if (
      (isFirst || this.document.fault) &&
      (isFirst ? content : text).startsWith("{") &&
      (isFirst ? this.document : scanJson(text)).status === "complete"
    ) {
      this.decide((text, start, end, number) => this.emitJson(text, start, end, number));
    }
  }

  private decide(onLine: LineHandler): void {
    this.onLine = onLine;
    for (const line of this.held.splice(0)) onLine(...line);
  }

  private emitJson(data: string, start: number, end: number, line: number): void {
    if (data.trim() !== "") this.emit(createJsonFrame(data, start, end - start, line));
  }

  private emit(frame: Frame): void {
    frame.time = this.time;
    frame.line = this.fileLine ?? frame.line;
    frame.invalidUtf8 = this.lines.invalidLines > 0;
    this.lines.invalidLines = 0;
    if (frame.framing === "sse") this.eventEnd = frame.offset + frame.length + "\n\n".length;
    this.onFrame(frame);
    if (frame.framing === "sse" && frame.line > LINES_EDITED_BY_HAND) this.lines.skip = this.afterEvent;
  }
}
