import { posix } from "node:path";
import * as vscode from "vscode";
import type { Exchange } from "../../core/exchange/model";
import { parserNames } from "../../core/parsers";
import { markdownReport } from "../../core/report/markdown";
import { decodeUtf8 } from "../../core/util/bytes";
import type { TraceActions } from "../../core/view/host";
import type { TraceView } from "../../core/view/trace-view";
import { copy } from "../commands";
import { readSettings } from "../settings";
import type { TraceDocument } from "./document";
import { chooseTools, saveAs } from "./files";
import { LAB_URI } from "./open";

const PROMPT_CHOICES = [
  { label: "Without the prompt", description: "messages keep their roles and lose their words", omitsPrompt: true },
  { label: "With the prompt", description: "the request as it was sent", omitsPrompt: false },
];

async function copyReport(title: string, exchange: Exchange): Promise<void> {
  const options = { title: "Copy Report", placeHolder: "Credentials are left out either way" };
  const choice =
    exchange.sent?.body === undefined ? PROMPT_CHOICES[0] : await vscode.window.showQuickPick(PROMPT_CHOICES, options);
  if (!choice) return;
  await copy(
    await markdownReport(title, exchange, { muted: readSettings().mutedRules, omitsPrompt: choice.omitsPrompt }),
    "the report",
  );
}

export function traceActions(document: TraceDocument, view: () => TraceView): TraceActions {
  return {
    info: () => ({
      canCancel: document.work !== undefined,
      canSave: document.isTemporary,
      hasFile: document.origin !== undefined,
      waiting: document.waiting,
      diagnosticRun: document.shownRun,
      progress: document.work && document.progress,
      isLab: document.uri.toString() === LAB_URI.toString(),
      parsers: parserNames(document.options.formats),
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
          : "track" in what
            ? await view().trackText(target, what.track)
            : decodeUtf8(await frames.bytes(what.event));
      const text = await vscode.workspace.openTextDocument({
        content,
        language: what === "request" ? "json" : undefined,
      });
      await vscode.window.showTextDocument(text, vscode.ViewColumn.Beside);
    },

    async askContextLength(target) {
      const exchange = await view().exchange(target);
      const output = await vscode.window.showInputBox({
        title: "Context Length",
        prompt: "The tokens that the server allows for prompt and answer together. Leave it empty if you do not know.",
        value: exchange.contextLength?.toString(),
        validateInput: (text) =>
          /^([1-9][\d,]*)?$/.test(text.trim()) ? undefined : "Enter a whole number, such as 8192.",
      });
      if (output === undefined) return;
      const model = exchange.request?.model ?? "";
      const { [model]: _, ...others } = document.notes.contextLengths ?? {};
      const length = Number(output.replaceAll(",", ""));
      document.addNotes({ contextLengths: length > 0 ? { ...others, [model]: length } : others });
    },
  };
}
