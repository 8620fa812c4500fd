import { createHash } from "node:crypto";
import { copyFile, mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type * as vscode from "vscode";
import type { RawOutput } from "../../core/diagnose/raw/raw";
import { asObject, parseJson } from "../../core/json/values";
import type { AnalysisOptions } from "../../core/store/store";
import type { ComparisonView, DiagnosticRun } from "../../core/view/host";
import { showFailure } from "../commands";

const VERSION = 1;
const MAX_FILES = 1000;

/** What the user has added to a trace, or found out about it. */
export interface TraceNotes extends Pick<AnalysisOptions, "tools" | "contextLengths" | "prompts"> {
  /** The diagnosis that the exchanges were sent for, and when the first of them started. */
  diagnosticRun?: { result: DiagnosticRun; startedAt?: string };
  /** By `keyOf`. */
  rawOutputs?: Record<string, RawOutput>;
  comparisons?: Record<string, ComparisonView>;
}

/** Keeps each trace's notes in the extension's storage, because a user's own file is never written to. */
export class NoteStore {
  private readonly folder: string;
  /** Writes run one after another, so that the last one wins. */
  private writes: Promise<unknown> = Promise.resolve();

  constructor(context: vscode.ExtensionContext) {
    this.folder = join(context.globalStorageUri.fsPath, "notes");
  }

  async read(trace: vscode.Uri): Promise<TraceNotes> {
    await this.writes;
    const stored = asObject(parseJson(await readFile(this.pathOf(trace), "utf8").catch(() => "")));
    return stored.version === VERSION ? (stored.notes as TraceNotes) : {};
  }

  write(trace: vscode.Uri, notes: TraceNotes): void {
    this.enqueue(async () => {
      const temporary = `${this.pathOf(trace)}.${process.pid}`;
      await mkdir(this.folder, { recursive: true });
      await writeFile(temporary, JSON.stringify({ version: VERSION, notes }), { mode: 0o600 });
      await rename(temporary, this.pathOf(trace));
      await this.prune();
    });
  }

  /** Gives a saved copy of a trace the same notes. */
  copy(trace: vscode.Uri, target: vscode.Uri): void {
    this.enqueue(() =>
      copyFile(this.pathOf(trace), this.pathOf(target)).catch(() => rm(this.pathOf(target), { force: true })),
    );
  }

  remove(trace: vscode.Uri): void {
    this.enqueue(() => rm(this.pathOf(trace), { force: true }));
  }

  private enqueue(write: () => Promise<void>): void {
    this.writes = this.writes.then(write).catch(showFailure);
  }

  private pathOf(trace: vscode.Uri): string {
    return join(this.folder, `${createHash("sha256").update(trace.toString()).digest("hex")}.json`);
  }

  private async prune(): Promise<void> {
    const paths = (await readdir(this.folder)).map((name) => join(this.folder, name));
    if (paths.length <= MAX_FILES) return;
    const files = await Promise.all(paths.map(async (path) => ({ path, time: (await stat(path)).mtimeMs })));
    for (const { path } of files.sort((a, b) => b.time - a.time).slice(MAX_FILES)) await rm(path, { force: true });
  }
}
