import { mkdir, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import * as vscode from "vscode";
import * as z from "zod";
import { parseJson } from "../../core/json/values";
import { SEVERITIES } from "../../core/rules/rule";

export const KEPT = { count: 50, megabytes: 500 } as const;

const summary = z.object({ label: z.string(), detail: z.string(), worst: z.enum(SEVERITIES).optional() });
export type Summary = z.infer<typeof summary>;

export interface RecentTrace extends Summary {
  path: string;
  size: number;
  modified: Date;
}

/** Live exchanges go to disk as they happen, so that a closed panel or a reloaded window loses nothing. */
export class RecentTraces {
  /** Those still being written, which are never deleted. */
  readonly active = new Set<string>();
  private readonly folder: string;
  private readonly changes = new vscode.EventEmitter<undefined>();
  readonly onDidChange: vscode.Event<undefined> = this.changes.event;

  constructor(context: vscode.ExtensionContext) {
    this.folder = join(context.globalStorageUri.fsPath, "recent");
  }

  holds(uri: vscode.Uri): boolean {
    return dirname(uri.fsPath) === this.folder;
  }

  /** The newest first. Other windows share the folder, and may delete a file at any moment. */
  async list(): Promise<RecentTrace[]> {
    const names = await readdir(this.folder).catch(() => []);
    const traces = await Promise.all(
      names
        .filter((name) => name.endsWith(".llmtrace"))
        .map((name) => describe(join(this.folder, name)).catch(() => [])),
    );
    return traces.flat().sort((a, b) => b.modified.getTime() - a.modified.getTime());
  }

  /** A path for one more trace. The oldest make room. */
  async nextPath(): Promise<string> {
    await mkdir(this.folder, { recursive: true });
    const stale: RecentTrace[] = [];
    let size = 0;
    for (const [at, trace] of (await this.list()).entries()) {
      size += trace.size;
      if (at >= KEPT.count - 1 || size > KEPT.megabytes * 1e6) stale.push(trace);
    }
    await this.remove(stale);
    const stamp = new Date()
      .toISOString()
      .replace(/[-:]/g, "")
      .replace("T", "-")
      .replace(/\.(\d+)Z/, "-$1");
    return join(this.folder, `${stamp}.llmtrace`);
  }

  /** Keeps what the view shows beside the trace, so that listing opens none. */
  async label(path: string, shown: Summary, isActive: boolean): Promise<void> {
    if (isActive) this.active.add(path);
    else this.active.delete(path);
    // A full disk is reported for the trace itself.
    await writeFile(summaryPath(path), JSON.stringify(shown), { mode: 0o600 }).catch(() => {});
    this.changes.fire(undefined);
  }

  async remove(traces: readonly RecentTrace[]): Promise<void> {
    const paths = traces.flatMap(({ path }) => (this.active.has(path) ? [] : [path, summaryPath(path)]));
    await Promise.all(paths.map((path) => rm(path, { force: true })));
    this.changes.fire(undefined);
  }
}

function summaryPath(trace: string): string {
  return `${trace}.summary`;
}

async function describe(path: string): Promise<RecentTrace> {
  const { size, mtime } = await stat(path);
  const stored = summary.safeParse(parseJson(await readFile(summaryPath(path), "utf8").catch(() => "")));
  return { ...(stored.data ?? { label: basename(path), detail: "" }), path, size, modified: mtime };
}
