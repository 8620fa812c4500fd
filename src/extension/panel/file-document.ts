import { posix } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import { Inspection, type TraceFile } from "../../core/inspection";
import { findingsOf } from "../../core/rules/findings";
import { createMemorySource, getRequestFileName } from "../../core/trace/sources";
import type { Source } from "../../core/trace/types";
import { messageOf, UserError } from "../../core/util/errors";
import { createFileSource } from "../../node/files";
import type { TraceDocument } from "./document";

/** A file that is being written changes many times a second. */
const RELOAD_DELAY_MS = 300;
const CHECK_INTERVAL_MS = 8;
const REDRAW = { shareOfElapsed: 0.25, mostMs: 500 };
const PAUSE = { afterMs: 50, belowProgress: 0.25, drawingMs: 100, mostMs: 700 };

/** Loads a document from its file, and again whenever the file or the request beside it changes. */
export function followFile(document: TraceDocument): void {
  const { uri } = document;
  const load = (isFirst = false): Promise<void> => {
    const inspection = new Inspection();
    const pause = isFirst ? createPause(inspection) : undefined;
    const check = createCheck(inspection);
    const isRedrawDue = createRedrawTimer();
    return document.fill(inspection, (signal) =>
      inspection.loadFile(traceFileAt(uri), signal, () => {
        check();
        if (isRedrawDue()) document.changed();
        return pause?.();
      }),
    );
  };
  let timer: NodeJS.Timeout | undefined;
  const reload = (changed: vscode.Uri): void => {
    if (changed.path !== uri.path && changed.path !== getRequestFileName(uri.path)) return;
    timer ??= setTimeout(async () => {
      timer = undefined;
      await load();
    }, RELOAD_DELAY_MS);
  };
  // A name may hold glob characters, so the whole folder is watched.
  const watcher = vscode.workspace.createFileSystemWatcher(
    new vscode.RelativePattern(uri.with({ path: posix.dirname(uri.path) }), "*"),
  );
  document.subscriptions.push(watcher, watcher.onDidChange(reload), watcher.onDidCreate(reload), {
    dispose: () => clearTimeout(timer),
  });
  document.origin = { uri, linesBefore: 0 };
  void load(true);
}

/** Rules go on from where they stopped. Keeping them close behind the reading spares the panel's next query a long block. */
function createCheck({ store }: Inspection): () => void {
  let checkAt = 0;
  return () => {
    const exchange = store.peek(store.count - 1);
    if (!exchange || Date.now() < checkAt) return;
    findingsOf(exchange);
    // No rule scans a call's arguments before they end.
    for (const { calls } of exchange.output.choices) void calls.at(-1)?.json;
    checkAt = Date.now() + CHECK_INTERVAL_MS;
  };
}

/** Each redraw takes processor time from the load, so they grow rarer as it goes on. */
function createRedrawTimer(): () => boolean {
  const start = Date.now();
  let dueAt = start;
  return () => {
    const now = Date.now();
    if (now < dueAt) return false;
    dueAt = now + Math.min(REDRAW.mostMs, (now - start) * REDRAW.shareOfElapsed);
    return true;
  };
}

/** A long load would slow the panel's start. So it reads enough for one screen, and waits once until that is drawn. */
function createPause(inspection: Inspection): () => Promise<unknown> | undefined {
  let pauseAt = Date.now() + PAUSE.afterMs;
  const drawn = new Promise<void>((resolve) => (inspection.onRows = resolve)).then(() => delay(PAUSE.drawingMs));
  return () => {
    if (Date.now() < pauseAt || inspection.store.count === 0) return undefined;
    pauseAt = Number.POSITIVE_INFINITY;
    return (inspection.progress ?? 1) < PAUSE.belowProgress ? Promise.race([drawn, delay(PAUSE.mostMs)]) : undefined;
  };
}

export function traceFileAt(uri: vscode.Uri): TraceFile {
  return {
    name: uri.path,
    open: () => openUri(uri),
    readNeighbour: async (path) =>
      vscode.workspace.fs.readFile(uri.with({ path })).then(undefined, (error: vscode.FileSystemError) => {
        // A scheme such as `untitled` has no files at all.
        if (error.code === "FileNotFound" || uri.scheme !== "file") return undefined;
        throw new UserError(error.message);
      }),
  };
}

async function openUri(uri: vscode.Uri): Promise<Source> {
  if (uri.scheme === "file") return createFileSource(uri.fsPath);
  const bytes = await vscode.workspace.fs
    .readFile(uri)
    .then(undefined, (error) => Promise.reject(new UserError(messageOf(error))));
  return createMemorySource(uri.path, bytes);
}
