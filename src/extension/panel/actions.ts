import { posix } from "node:path";
import * as vscode from "vscode";
import { parserNames } from "../../core/parsers";
import { markdownParts } from "../../core/report/markdown";
import { decodeUtf8 } from "../../core/util/bytes";
import type { TraceActions } from "../../core/view/host";
import type { TraceView } from "../../core/view/trace-view";
import { copy } from "../commands";
import { readSettings } from "../settings";
import type { TraceDocument } from "./document";
import { chooseTools, saveAs, showInFile } from "./files";
import { LAB_URI } from "./open";

const PROMPT_CHOICES = [
  { label: "Without the prompt", description: "messages keep their roles, but not their text", omitsPrompt: true },
  { label: "With the prompt", description: "the request as it was sent", omitsPrompt: false },
];

/** Whether to leave the prompt out. Undefined if the user backs out. */
export async function askOmitsPrompt(title: string, hasPrompt: boolean): Promise<boolean | undefined> {
  const options = { title, placeHolder: "Credentials are left out either way" };
  return !hasPrompt || (await vscode.window.showQuickPick(PROMPT_CHOICES, options))?.omitsPrompt;
}

/** Reports on one exchange, or else on the whole run. */
async function copyReport({ uri, inspection }: TraceDocument, id: number | undefined): Promise<void> {
  const { store } = inspection;
  const hasPrompt = id === undefined || (await store.get(id)).sent?.body !== undefined;
  const omitsPrompt = await askOmitsPrompt("Copy Report", hasPrompt);
  if (omitsPrompt === undefined) return;
  const summaries = id === undefined ? store.summaries() : [store.summary(id)];
  const options = { muted: readSettings().mutedRules, omitsPrompt };
  const parts: string[] = [];
  for await (const part of markdownParts(posix.basename(uri.path), inspection, summaries, options)) parts.push(part);
  await copy(parts.join("\n"), "the report");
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
      reveal: document.revealed,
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

    copyReport: (target) => copyReport(document, target ? Number(target.exchange) : undefined),

    copyText: (text) => copy(text, "the text"),

    showInFile: (line) => showInFile(document, line),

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
        prompt:
          "The tokens that the server allows for the prompt and the response together. Leave it empty if you do not know.",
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
