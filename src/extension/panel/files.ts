import { homedir } from "node:os";
import { posix } from "node:path";
import * as vscode from "vscode";
import { readToolsFile } from "../../core/schema/definitions";
import { plainText } from "../commands";
import type { TraceDocument } from "./document";
import { openTrace } from "./open";

function startFolder(): vscode.Uri {
  return vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
}

/** Asks where a trace should go. The dialog itself asks before a file is overwritten. */
export async function saveAs(
  name: string,
  title: string,
  write: (target: vscode.Uri) => Thenable<void>,
): Promise<void> {
  const filters = { Trace: [posix.extname(name).slice(1)] };
  const target = await vscode.window.showSaveDialog({
    title,
    filters,
    defaultUri: vscode.Uri.joinPath(startFolder(), name),
  });
  if (!target) return;
  await write(target);
  const saved = plainText(`Saved ${posix.basename(target.path)}.`);
  void vscode.window.showInformationMessage(saved, "Open").then((open) => open && openTrace(target));
}

export async function chooseTools(document: TraceDocument): Promise<void> {
  const filters = { "Tool definitions": ["json", "jsonc", "yaml", "yml"] };
  const [uri] =
    (await vscode.window.showOpenDialog({ title: "Choose Tools File", filters, defaultUri: startFolder() })) ?? [];
  if (uri) document.learn({ tools: readToolsFile(await vscode.workspace.fs.readFile(uri), posix.basename(uri.path)) });
}
