import * as vscode from "vscode";

/** For documents that have no file. */
export const MEMORY_SCHEME = "deltascope";
export const LAB_URI: vscode.Uri = vscode.Uri.from({ scheme: MEMORY_SCHEME, path: "/Parser lab" });

/** One editor under two names: an editor's priority holds for all its file patterns. */
export const VIEW_TYPES = { traceFiles: "deltascope.trace", otherFiles: "deltascope.anyFile" } as const;

export async function openTrace(uri: vscode.Uri, viewColumn?: vscode.ViewColumn): Promise<void> {
  const viewType = /\.(sse|llmtrace)$/i.test(uri.path) ? VIEW_TYPES.traceFiles : VIEW_TYPES.otherFiles;
  await vscode.commands.executeCommand("vscode.openWith", uri, viewType, { viewColumn, preview: false });
}
