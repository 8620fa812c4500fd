import { isAbsolute, posix } from "node:path";
import * as vscode from "vscode";
import type { Formats } from "../core/parsers";
import { readFormats } from "../core/parsers/custom";
import { showFailure } from "./commands";
import { readSettings } from "./settings";

/** The user's own model formats, from the file that the settings name. */
export class CustomFormats {
  /** Undefined if there are none. A broken file is reported, and counts as none. */
  current: Promise<Formats | undefined> = load();
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange: vscode.Event<void> = this.changes.event;

  constructor(context: vscode.ExtensionContext) {
    const reload = (): void => {
      this.current = load();
      this.changes.fire();
    };
    context.subscriptions.push(
      vscode.workspace.onDidChangeConfiguration(
        (change) => change.affectsConfiguration("deltascope.formatsFile") && reload(),
      ),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => uri.toString() === formatsUri()?.toString() && reload()),
    );
  }
}

function formatsUri(): vscode.Uri | undefined {
  const path = readSettings().formatsFile;
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  if (path === "") return undefined;
  return isAbsolute(path) || !folder ? vscode.Uri.file(path) : vscode.Uri.joinPath(folder, path);
}

async function load(): Promise<Formats | undefined> {
  const uri = formatsUri();
  try {
    return uri && readFormats(await vscode.workspace.fs.readFile(uri), posix.basename(uri.path));
  } catch (error) {
    showFailure(error);
    return undefined;
  }
}
