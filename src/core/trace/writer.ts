import { closeSync, openSync, writeFileSync } from "node:fs";
import { messageOf, UserError } from "../util/errors";
import { FORMAT_LINE, recordLine, type TraceRecord } from "./records";

/** Writes a new `.llmtrace`. Each record is on disk before `write` returns, so a crash loses nothing. */
export class TraceWriter {
  /** Why writing stopped. A full disk must not end the exchange that is being watched. */
  failure: string | undefined;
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

  write(exchange: number, record: TraceRecord): void {
    this.append(recordLine(exchange, record));
  }

  close(): void {
    closeSync(this.file);
  }

  private append(line: string): void {
    try {
      if (!this.failure) writeFileSync(this.file, line);
    } catch (error) {
      this.failure = `${this.path} could not be written to its end: ${messageOf(error)}`;
    }
  }
}
