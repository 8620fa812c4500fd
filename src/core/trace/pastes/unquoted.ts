import { decodeLatin1, encodeUtf8 } from "../../util/bytes";
import { LineSplitter } from "../lines";

const LINE_BREAK = encodeUtf8("\n");

/**
 * Joins printed strings and bytes into the lines that they were cut from. Some programs print
 * network reads, which end anywhere, and some print lines without their breaks.
 */
export class UnquotedLines {
  private readonly lines: LineSplitter;
  /** The line of the paste that is being unquoted, and the one in which the unfinished line began. */
  private current = 0;
  private began = 0;
  private lastCharacter = "\n";

  constructor(onLine: (text: string, line: number) => void) {
    this.lines = new LineSplitter((text) => {
      onLine(text, this.began);
      this.began = this.current;
    });
  }

  push(piece: string | Uint8Array, line: number): void {
    const bytes = typeof piece === "string" ? encodeUtf8(piece) : piece;
    if (bytes.length === 0) return;
    if (/^(?:.(?:data|event): |\}\{")/s.test(this.lastCharacter + decodeLatin1(bytes.subarray(0, 7)))) this.endLine();
    this.current = line;
    if (this.lastCharacter === "\n") this.began = line;
    this.lastCharacter = decodeLatin1(bytes.subarray(-1));
    this.lines.push(bytes);
  }

  endLine(): void {
    if (this.lastCharacter === "\n") return;
    this.lastCharacter = "\n";
    this.lines.push(LINE_BREAK);
  }
}
