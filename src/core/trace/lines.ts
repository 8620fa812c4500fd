import { isUtf8 } from "node:buffer";
import { UserError } from "../util/errors";

const LF = 0x0a;
const CR = 0x0d;
export const MEBIBYTE = 1024 * 1024;
const MAX_EVENT_BYTES = 128 * MEBIBYTE;

/** `start` and `end` are byte offsets, less the line break; `number` counts from 1. */
export type LineHandler = (text: string, start: number, end: number, number: number) => void;

export function refuseOversized(bytes: number, line: number): void {
  if (bytes <= MAX_EVENT_BYTES) return;
  throw new UserError(`Line ${line} begins an event of over ${MAX_EVENT_BYTES / MEBIBYTE} MiB, which is the limit.`);
}

/** Cuts bytes into lines at LF, CRLF or CR, as the SSE standard does, and drops a leading byte order mark. */
export class LineSplitter {
  /** Lines so far whose bytes were not valid UTF-8. */
  invalidLines = 0;
  private unfinished: Buffer[] = [];
  private lineStart = 0;
  private lineNumber = 1;
  private received = 0;
  /** The last piece ended in CR, so an LF that opens this one is part of the same break. */
  private afterCr = false;

  constructor(private readonly onLine: LineHandler) {}

  push(bytes: Buffer): void {
    if (bytes.length === 0) return;
    const base = this.received;
    this.received += bytes.length;
    let at = this.afterCr && bytes[0] === LF ? 1 : 0;
    this.lineStart += at;
    this.afterCr = bytes[bytes.length - 1] === CR;
    let nextLf = -1;
    let nextCr = -1;
    while (at < bytes.length) {
      if (nextLf < at) nextLf = indexOrEnd(bytes, LF, at);
      if (nextCr < at) nextCr = indexOrEnd(bytes, CR, at);
      const end = Math.min(nextLf, nextCr);
      if (end === bytes.length) {
        refuseOversized(this.received - this.lineStart, this.lineNumber);
        this.unfinished.push(bytes.subarray(at));
        return;
      }
      if (this.unfinished.length === 0) this.emit(bytes, at, end, base + end);
      else {
        this.unfinished.push(bytes.subarray(at, end));
        this.emitUnfinished(base + end);
      }
      at = end + (end === nextCr && bytes[end + 1] === LF ? 2 : 1);
      this.lineStart = base + at;
    }
  }

  end(): void {
    if (this.unfinished.length > 0) this.emitUnfinished(this.received);
  }

  private emitUnfinished(lineEnd: number): void {
    const bytes = Buffer.concat(this.unfinished);
    this.unfinished = [];
    this.emit(bytes, 0, bytes.length, lineEnd);
  }

  private emit(bytes: Buffer, from: number, to: number, lineEnd: number): void {
    const text = from === to ? "" : bytes.toString("utf8", from, to);
    if (text.includes("\ufffd") && !isUtf8(bytes.subarray(from, to))) this.invalidLines++;
    this.onLine(this.lineNumber === 1 ? text.replace(/^\ufeff/, "") : text, this.lineStart, lineEnd, this.lineNumber++);
  }
}

function indexOrEnd(bytes: Buffer, byte: number, from: number): number {
  // Every other line of a stream is blank, and needs no search.
  const index = bytes[from] === byte ? from : bytes.indexOf(byte, from);
  return index < 0 ? bytes.length : index;
}

export function countLineBreaks(text: string, from: number, to: number): number {
  // Searching a slice keeps a text with no line break in it linear.
  const part = text.slice(from, to);
  let count = 0;
  for (let at = part.indexOf("\n"); at >= 0; at = part.indexOf("\n", at + 1)) count++;
  return count;
}
