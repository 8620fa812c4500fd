import { Column } from "./column";

const PIECES_PER_BLOCK = 512;
const NEAR_END = 128;

/**
 * Append-only text with cheap slices. A string grown by `+=` keeps every piece alive,
 * and is copied whole each time it is read between two appends.
 */
export class TextBuffer {
  length = 0;
  private blocks: string[] = [];
  private blockStarts = new Column(Uint32Array);
  private sealedLength = 0;
  private pending: string[] = [];

  append(text: string): void {
    this.length += text.length;
    if (this.pending.push(text) === PIECES_PER_BLOCK) this.seal();
  }

  slice(start: number, end: number = this.length): string {
    if (start === 0 && end >= this.length) return this.toString();
    // Whoever follows the text as it grows asks for a few characters near its end.
    if (start >= this.sealedLength && this.length - start <= NEAR_END) return this.recent(start, end);
    this.seal();
    if (this.blocks.length === 1) return (this.blocks[0] as string).slice(Math.max(0, start), Math.max(0, end));
    const parts: string[] = [];
    for (let block = Math.max(0, this.blockStarts.countUpTo(start) - 1); block < this.blocks.length; block++) {
      const blockStart = this.blockStarts.get(block);
      if (blockStart >= end) break;
      parts.push((this.blocks[block] as string).slice(Math.max(0, start - blockStart), end - blockStart));
    }
    return parts.join("");
  }

  /** The whole takes the place of its blocks, so that asking again copies nothing. */
  toString(): string {
    this.seal();
    if (this.blocks.length > 1) {
      this.blocks = [this.blocks.join("")];
      this.blockStarts = new Column(Uint32Array);
      this.blockStarts.push(0);
    }
    return this.blocks[0] ?? "";
  }

  private recent(start: number, end: number): string {
    let text = "";
    let textStart = this.length;
    for (let piece = this.pending.length - 1; textStart > start; piece--) {
      text = this.pending[piece] + text;
      textStart = this.length - text.length;
    }
    return textStart === start && end >= this.length
      ? text
      : text.slice(start - textStart, Math.max(0, end - textStart));
  }

  private seal(): void {
    if (this.pending.length === 0) return;
    const block = this.pending.join("");
    this.blockStarts.push(this.sealedLength);
    this.sealedLength = this.length;
    this.blocks.push(block);
    this.pending = [];
  }
}

/** A text that is made of pieces of other texts, and keeps no copy of them. */
export class TextSpans {
  private readonly spans: { buffer: TextBuffer; start: number; end: number }[] = [];

  get isEmpty(): boolean {
    return this.spans.length === 0;
  }

  /** Adds the last characters of a buffer. */
  addEnd(buffer: TextBuffer, length: number): void {
    const last = this.spans[this.spans.length - 1];
    const start = buffer.length - length;
    if (last?.buffer === buffer && last.end === start) last.end = buffer.length;
    else this.spans.push({ buffer, start, end: buffer.length });
  }

  toString(): string {
    return this.spans.map(({ buffer, start, end }) => buffer.slice(start, end)).join("");
  }
}
