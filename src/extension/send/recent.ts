import { mkdir, readdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type * as vscode from "vscode";

const KEPT = 50;

/** Live exchanges go to disk as they happen, so that a closed panel or a reloaded window loses nothing. */
export class RecentTraces {
  private readonly folder: string;

  constructor(context: vscode.ExtensionContext) {
    this.folder = join(context.globalStorageUri.fsPath, "recent");
  }

  holds(uri: vscode.Uri): boolean {
    return dirname(uri.fsPath) === this.folder;
  }

  /** A path for one more trace. The oldest make room. */
  async nextPath(): Promise<string> {
    await mkdir(this.folder, { recursive: true });
    const names = (await readdir(this.folder)).sort();
    await Promise.all(names.slice(0, -(KEPT - 1)).map((name) => rm(join(this.folder, name), { force: true })));
    const stamp = new Date()
      .toISOString()
      .replace(/[-:]/g, "")
      .replace("T", "-")
      .replace(/\.(\d+)Z/, "-$1");
    return join(this.folder, `${stamp}.llmtrace`);
  }
}
