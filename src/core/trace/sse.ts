import type { Frame } from "../http";
import { refuseOversized } from "./lines";

const NONE = -1;

/** Groups lines into server-sent events. Comments and other blocks with no data count as the next frame's bytes. */
export class SseFramer {
  private data: string | undefined;
  private name = "";
  private stray = "";
  private start = NONE;
  private end = 0;
  private firstLine = NONE;

  constructor(private readonly onFrame: (frame: Frame) => void) {}

  get isIdle(): boolean {
    return this.firstLine === NONE;
  }

  line(text: string, start: number, end: number, number: number): void {
    if (text === "") {
      this.dispatch();
      return;
    }
    if (this.start === NONE) this.start = start;
    this.end = end;
    const isData = beginsData(text);
    const colon = isData ? 4 : text.indexOf(":");
    const field = isData ? "data" : colon < 0 ? text : text.slice(0, colon);
    const value = colon < 0 ? "" : text.slice(text[colon + 1] === " " ? colon + 2 : colon + 1);
    if (field === "data") this.data = this.data === undefined ? value : `${this.data}\n${value}`;
    else if (field === "event") this.name = value;
    else if (field === "" || field === "id" || field === "retry") return;
    else this.stray += `${text}\n`;
    if (this.firstLine === NONE) this.firstLine = number;
    refuseOversized(end - this.start, this.firstLine);
  }

  /** Called for a blank line, and at the end of the body, where the last event may lack its own. */
  dispatch(): void {
    const { data = "", name, stray, start, firstLine } = this;
    this.data = undefined;
    this.name = "";
    this.stray = "";
    this.firstLine = NONE;
    if (data[0] !== "{" && data.trim() === "" && stray.trim() === "") return;
    this.start = NONE;
    const length = this.end - start;
    this.onFrame({
      framing: "sse",
      data,
      name,
      stray,
      offset: start,
      length,
      line: firstLine,
      time: Number.NaN,
      invalidUtf8: false,
    });
  }
}

/** As `startsWith("data:")`, which V8 runs several times slower. */
function beginsData(text: string): boolean {
  return text[4] === ":" && text[0] === "d" && text[1] === "a" && text[2] === "t" && text[3] === "a";
}
