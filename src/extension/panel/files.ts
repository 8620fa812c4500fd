import { homedir } from "node:os";
import { posix } from "node:path";
import * as vscode from "vscode";
import { readToolsFile } from "../../core/schema/definitions";
import { plainText } from "../commands";
import type { TraceDocument } from "./document";

function startFolder(): vscode.Uri {
  return vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
}

/** Asks where a file should go. The dialog itself asks before a file is overwritten. */
export async function saveAs(
  name: string,
  title: string,
  write: (target: vscode.Uri) => Thenable<void>,
): Promise<void> {
  const filters = { [posix.extname(name)]: [posix.extname(name).slice(1)] };
  const target = await vscode.window.showSaveDialog({
    title,
    filters,
    defaultUri: vscode.Uri.joinPath(startFolder(), name),
  });
  if (!target) return;
  await write(target);
  const saved = plainText(`Saved ${posix.basename(target.path)}.`);
  void vscode.window
    .showInformationMessage(saved, "Open")
    .then((open) => open && vscode.commands.executeCommand("vscode.open", target));
}

export async function pickFile(title: string, filters?: Record<string, string[]>): Promise<vscode.Uri | undefined> {
  return (await vscode.window.showOpenDialog({ title, filters, defaultUri: startFolder() }))?.[0];
}

export async function chooseTools(document: TraceDocument): Promise<void> {
  const uri = await pickFile("Choose Tools File", { "Tool definitions": ["json", "jsonc", "yaml", "yml"] });
  if (uri)
    document.addNotes({ tools: readToolsFile(await vscode.workspace.fs.readFile(uri), posix.basename(uri.path)) });
}
