import { closeSync, openSync, readSync, writeFileSync, writeSync } from "node:fs";
import type { TraceFileWriter } from "../core/trace/live";
import { FORMAT_LINE } from "../core/trace/records";
import { messageOf, UserError } from "../core/util/errors";

/** Writes a new `.llmtrace`. Each line is in the file before `append` returns, so a killed process loses nothing. */
export class TraceWriter implements TraceFileWriter {
  /** Why writing stopped. A full disk must not end the exchange that is being watched. */
  failure: string | undefined;
  size = 0;
  private readonly file: number;

  constructor(readonly path: string) {
    try {
      // Prompts and answers are private.
      this.file = openSync(path, "wx", 0o600);
    } catch (error) {
      const exists = (error as NodeJS.ErrnoException).code === "EEXIST";
      throw new UserError(exists ? `${path} exists already, and is never overwritten.` : messageOf(error));
    }
    this.append(FORMAT_LINE);
  }

  append(line: string): { start: number; end: number } | undefined {
    if (this.failure || !this.tryWriting(() => writeFileSync(this.file, line))) return undefined;
    const start = this.size;
    this.size += Buffer.byteLength(line);
    return { start, end: this.size };
  }

  overwrite(start: number, end: number, line: string): void {
    const padded = Buffer.alloc(end - start - 1, " ");
    padded.write(line.trimEnd());
    this.tryWriting(() => writeSync(this.file, padded, 0, padded.length, start));
  }

  /** Works after `close` too. Lines are small and were just written, so the thread pool would only add delay. */
  async read(offset: number, length: number): Promise<Uint8Array> {
    const file = openSync(this.path, "r");
    try {
      const bytes = Buffer.allocUnsafe(length);
      return bytes.subarray(0, readSync(file, bytes, 0, length, offset));
    } finally {
      closeSync(file);
    }
  }

  close(): void {
    closeSync(this.file);
  }

  private tryWriting(write: () => void): boolean {
    try {
      write();
      return true;
    } catch (error) {
      this.failure ??= `${this.path} could not be written to its end: ${messageOf(error)}`;
      return false;
    }
  }
}
