import * as vscode from "vscode";
import { describeFault, scanJson } from "../../core/json/scanner";
import { asText } from "../../core/json/values";
import { ArgumentCheck } from "../../core/schema/arguments";
import type { Tool } from "../../core/schema/lint/tool";
import { UserError } from "../../core/util/errors";
import { truncate } from "../../core/util/words";
import type { CheckedDocument } from "./checked";
import type { Linter } from "./linter";

interface Trial {
  source: vscode.TextDocument;
  tool: Tool;
  verdict: string;
}

/** `$(name)` would be drawn as an icon. */
const withoutIcons = (text: string): string => text.replaceAll("$(", "\\$(");

/** "Try Arguments": scratch documents that are checked against a tool's schema as either one is edited. */
export class Trials implements vscode.Disposable, vscode.CodeLensProvider {
  private readonly trials = new Map<vscode.TextDocument, Trial>();
  private readonly diagnostics = vscode.languages.createDiagnosticCollection("deltascope.arguments");
  private readonly judged = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.judged.event;
  private readonly subscriptions: vscode.Disposable;

  constructor(linter: Linter) {
    this.subscriptions = vscode.Disposable.from(
      this.diagnostics,
      this.judged,
      vscode.languages.registerCodeLensProvider({ scheme: "untitled" }, this),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.judge(document)),
      vscode.workspace.onDidCloseTextDocument((document) => {
        if (this.trials.delete(document)) this.diagnostics.delete(document.uri);
      }),
      linter.onDidPublish((checked) => this.follow(checked)),
    );
  }

  async start(checked: CheckedDocument): Promise<void> {
    const tool = await pickTool(checked.file.toolSet.tools);
    if (!tool) return;
    const document = await vscode.workspace.openTextDocument({ language: "json", content: "{}" });
    this.trials.set(document, { source: checked.document, tool, verdict: "" });
    this.judge(document);
    const selection = new vscode.Range(0, 1, 0, 1);
    await vscode.window.showTextDocument(document, { viewColumn: vscode.ViewColumn.Beside, selection });
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const title = this.trials.get(document)?.verdict;
    return title ? [new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), { title, command: "" })] : [];
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private follow({ document: source, file }: CheckedDocument): void {
    for (const [document, trial] of this.trials) {
      if (trial.source !== source) continue;
      const namesakes = file.toolSet.tools.filter(({ name }) => name === trial.tool.name);
      const inPlace = namesakes.find(({ entryPath }) => String(entryPath) === String(trial.tool.entryPath));
      trial.tool = inPlace ?? namesakes[0] ?? trial.tool;
      this.judge(document);
    }
  }

  private judge(document: vscode.TextDocument): void {
    const trial = this.trials.get(document);
    if (!trial) return;
    const text = document.getText();
    const { violations, unchecked } = new ArgumentCheck(trial.tool.schema, text).finish();
    const diagnostics = violations.map(({ offset, message }) => {
      const start = document.positionAt(offset);
      const range = document.getWordRangeAtPosition(start) ?? new vscode.Range(start, start.translate(0, 1));
      return Object.assign(new vscode.Diagnostic(range, message), { source: "Deltascope" });
    });
    this.diagnostics.set(document.uri, diagnostics);
    const [first, ...others] = violations;
    const more = others.length > 0 ? `, and ${others.length} more` : "";
    const fault = first ? first.message + more : syntaxFault(text);
    const words = [`${truncate(trial.tool.name, 60)}: ${fault ?? "valid"}`, ...unchecked].join(" · ");
    trial.verdict = `$(${fault ? "error" : "pass"})\u00a0${withoutIcons(words)}`;
    this.judged.fire();
  }
}

function syntaxFault(text: string): string | undefined {
  const { fault, status } = scanJson(text);
  if (fault) return `not JSON, ${describeFault(fault)}`;
  return status === "complete" ? undefined : "not yet a whole JSON value";
}

async function pickTool(tools: readonly Tool[]): Promise<Tool | undefined> {
  if (tools.length === 0) throw new UserError("There is no tool here to try arguments on.");
  if (tools.length === 1) return tools[0];
  const items = tools.map((tool) => ({
    tool,
    label: withoutIcons(tool.name),
    description: withoutIcons(truncate(asText(tool.definition.description), 100)),
  }));
  return (await vscode.window.showQuickPick(items, { title: "Try Arguments" }))?.tool;
}
