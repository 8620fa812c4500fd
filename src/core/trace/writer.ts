import { closeSync, openSync, readSync, writeFileSync } from "node:fs";
import { messageOf, UserError } from "../util/errors";
import { FORMAT_LINE, recordLine, type TraceRecord } from "./records";
import type { ByteRanges } from "./types";

interface Place {
  start: number;
  end: number;
}

/** Writes a new `.llmtrace`. Each record is on disk before `write` returns, so a crash loses nothing. */
export class TraceWriter implements ByteRanges {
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

  /** Returns where the record's line lies, if it reached the file. */
  write(exchange: number, record: TraceRecord): Place | undefined {
    return this.append(recordLine(exchange, record));
  }

  /** Works after `close` too. Lines are small and were just written, so the thread pool would only add delay. */
  async read(offset: number, length: number): Promise<Buffer> {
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

  private append(line: string): Place | undefined {
    if (this.failure) return undefined;
    try {
      writeFileSync(this.file, line);
    } catch (error) {
      this.failure = `${this.path} could not be written to its end: ${messageOf(error)}`;
      return undefined;
    }
    const start = this.size;
    this.size += Buffer.byteLength(line);
    return { start, end: this.size };
  }
}
