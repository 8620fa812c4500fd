import { posix } from "node:path";
import * as vscode from "vscode";
import { parserNames } from "../../core/parsers";
import { decodeUtf8 } from "../../core/util/bytes";
import type { TraceActions } from "../../core/view/host";
import type { TraceView } from "../../core/view/trace-view";
import { copy } from "../commands";
import type { TraceDocument } from "./document";
import { chooseTools, saveAs } from "./files";
import { LAB_URI } from "./open";
import { copyReport } from "./report";

export function traceActions(document: TraceDocument, view: () => TraceView): TraceActions {
  return {
    info: () => ({
      canCancel: document.work !== undefined,
      canSave: document.isTemporary,
      hasFile: document.origin !== undefined,
      waiting: document.waiting,
      study: document.shownStudy,
      progress: document.work && document.progress,
      isLab: document.uri.toString() === LAB_URI.toString(),
      parsers: parserNames(document.knowledge.formats),
    }),

    cancel: () => document.work?.abort(),

    async save() {
      await vscode.commands.executeCommand("deltascope.recent.save", { path: document.uri.fsPath });
    },

    exportLab: () =>
      saveAs("fixture.sse", "Export Fixture", (target) =>
        vscode.workspace.fs.writeFile(target, view().labOutput?.sse ?? Buffer.of()),
      ),

    chooseTools: () => chooseTools(document),

    async chooseSchemaTarget() {
      await vscode.commands.executeCommand("deltascope.schema.chooseTarget");
    },

    copyReport: async (target) => copyReport(posix.basename(document.uri.path), await view().exchange(target)),

    copyText: (text) => copy(text, "the text"),

    async showInFile(line) {
      if (!document.origin) return;
      const position = new vscode.Position(Math.max(0, document.origin.linesBefore + line - 1), 0);
      const options = { viewColumn: vscode.ViewColumn.Beside, selection: new vscode.Range(position, position) };
      await vscode.commands.executeCommand("vscode.openWith", document.origin.uri, "default", options);
    },

    async copyFrame(target, event) {
      await copy(decodeUtf8(await (await view().exchange(target)).frames.bytes(event)), `event ${event}`);
    },

    async openText(target, what) {
      const { sent, frames } = await view().exchange(target);
      const content =
        what === "request"
          ? sent?.body
          : "lane" in what
            ? await view().laneText(target, what.lane)
            : decodeUtf8(await frames.bytes(what.event));
      const text = await vscode.workspace.openTextDocument({
        content,
        language: what === "request" ? "json" : undefined,
      });
      await vscode.window.showTextDocument(text, vscode.ViewColumn.Beside);
    },

    async askContextLength(target) {
      const exchange = await view().exchange(target);
      const answer = await vscode.window.showInputBox({
        title: "Context Length",
        prompt: "The tokens that the server allows for prompt and answer together. Leave it empty if you do not know.",
        value: exchange.contextLength?.toString(),
        validateInput: (text) =>
          /^([1-9][\d,]*)?$/.test(text.trim()) ? undefined : "Enter a whole number, such as 8192.",
      });
      if (answer === undefined) return;
      const model = exchange.request?.model ?? "";
      const { [model]: _, ...others } = document.notes.contextLengths ?? {};
      const length = Number(answer.replaceAll(",", ""));
      document.addNotes({ contextLengths: length > 0 ? { ...others, [model]: length } : others });
    },
  };
}
