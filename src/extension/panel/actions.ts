import { homedir } from "node:os";
import { posix } from "node:path";
import * as vscode from "vscode";
import { parserNames } from "../../core/parsers";
import type { Actions } from "../../core/view/host";
import type { TraceView } from "../../core/view/trace-view";
import { plainText } from "../commands";
import type { TraceDocument } from "./document";
import { openTrace } from "./open";

export function actionsFor(document: TraceDocument, view: () => TraceView): Actions {
  return {
    info: () => ({
      canCancel: document.work !== undefined,
      canSave: document.isTemporary,
      hasFile: document.origin !== undefined,
      parsers: parserNames(),
    }),

    cancel: () => document.work?.abort(),

    save: () => saveCopy(document),

    async showInFile(line) {
      if (!document.origin) return;
      const position = new vscode.Position(Math.max(0, document.origin.linesBefore + line - 1), 0);
      const options = { viewColumn: vscode.ViewColumn.Beside, selection: new vscode.Range(position, position) };
      await vscode.commands.executeCommand("vscode.openWith", document.origin.uri, "default", options);
    },

    async copyFrame(target, event) {
      await vscode.env.clipboard.writeText((await view().exchange(target).frames.bytes(event)).toString());
      vscode.window.setStatusBarMessage(`Copied event ${event}`, 3000);
    },

    async openText(target, what) {
      const { sent, frames } = view().exchange(target);
      const content =
        what === "request"
          ? sent?.body
          : "lane" in what
            ? await view().laneText(target, what.lane)
            : (await frames.bytes(what.event)).toString();
      const text = await vscode.workspace.openTextDocument({
        content,
        language: what === "request" ? "json" : undefined,
      });
      await vscode.window.showTextDocument(text, vscode.ViewColumn.Beside);
    },

    async askContextLength(target) {
      const exchange = view().exchange(target);
      const answer = await vscode.window.showInputBox({
        title: "Context Length",
        prompt: "The tokens that the server allows for prompt and answer together. Leave it empty if you do not know.",
        value: exchange.contextLength?.toString(),
        validateInput: (text) =>
          /^([1-9][\d,]*)?$/.test(text.trim()) ? undefined : "Enter a whole number, such as 8192.",
      });
      if (answer === undefined) return;
      exchange.contextLength = Number(answer.replaceAll(",", "")) || undefined;
      document.changed();
    },
  };
}

export async function saveCopy({ uri }: TraceDocument): Promise<void> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
  const target = await vscode.window.showSaveDialog({
    title: "Save Trace",
    defaultUri: vscode.Uri.joinPath(folder, posix.basename(uri.path)),
    filters: { "Deltascope trace": ["llmtrace"] },
  });
  if (!target) return;
  // The dialog has asked about overwriting.
  await vscode.workspace.fs.copy(uri, target, { overwrite: true });
  void vscode.window
    .showInformationMessage(plainText(`Saved ${posix.basename(target.path)}.`), "Open")
    .then((open) => open && openTrace(target));
}
