import * as vscode from "vscode";
import { Inspection } from "../core/inspection";
import { filterMuted } from "../core/rules/findings";
import { CULPRIT_WORDS } from "../core/rules/rule";
import { memorySource } from "../core/trace/sources";
import type { TraceDocument } from "./panel/document";
import { traceFileAt } from "./panel/file-document";
import { readSettings } from "./settings";

const MAX_ENTRIES = 1000;
const TYPING_PAUSE_MS = 300;
const TRACE_LANGUAGES = ["sse", "llmtrace"];
const SEVERITIES = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  info: vscode.DiagnosticSeverity.Information,
} as const;

interface Checked {
  uri: vscode.Uri;
  linesBefore: number;
  inspection: Inspection;
}

/** Findings in the Problems view, for traces open in a panel or as text. */
export class Problems {
  private readonly collection = vscode.languages.createDiagnosticCollection("deltascope");
  /** By the panel's or the text editor's document. Where both show one file, the later check counts. */
  private readonly checked = new Map<object, Checked>();
  private readonly timers = new WeakMap<vscode.TextDocument, NodeJS.Timeout>();

  constructor(context: vscode.ExtensionContext) {
    context.subscriptions.push(
      this.collection,
      vscode.workspace.onDidOpenTextDocument((text) => this.checkSoon(text)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.checkSoon(document)),
      vscode.workspace.onDidCloseTextDocument((text) => this.update(text)),
      vscode.workspace.onDidChangeConfiguration(
        (change) => change.affectsConfiguration("deltascope.mutedRules") && this.publish(),
      ),
    );
    for (const text of vscode.workspace.textDocuments) this.checkSoon(text);
  }

  follow(document: TraceDocument): void {
    if (document.isTemporary) return;
    const update = (): void => {
      if (document.origin && !document.work)
        this.update(document, { ...document.origin, inspection: document.inspection });
    };
    document.subscriptions.push(document.onDidChange(update), { dispose: () => this.update(document) });
    update();
  }

  private checkSoon(text: vscode.TextDocument): void {
    if (!TRACE_LANGUAGES.includes(text.languageId) || text.uri.scheme === "git") return;
    const check = async (): Promise<void> => {
      const { uri, version } = text;
      const inspection = new Inspection();
      await inspection.loadFile({
        ...traceFileAt(uri),
        open: async () => memorySource(uri.path, Buffer.from(text.getText())),
      });
      if (!text.isClosed && text.version === version) this.update(text, { uri, linesBefore: 0, inspection });
    };
    clearTimeout(this.timers.get(text));
    this.timers.set(text, setTimeout(check, TYPING_PAUSE_MS));
  }

  private update(owner: object, checked?: Checked): void {
    if (!this.checked.delete(owner) && !checked) return;
    if (checked) this.checked.set(owner, checked);
    this.publish();
  }

  private publish(): void {
    this.collection.clear();
    for (const checked of this.checked.values()) this.collection.set(checked.uri, diagnosticsOf(checked));
  }
}

function diagnosticsOf({ inspection, linesBefore }: Checked): vscode.Diagnostic[] {
  const { mutedRules } = readSettings();
  const diagnostics: vscode.Diagnostic[] = [];
  for (const { findings } of inspection.store.summaries()) {
    for (const { rule, severity, line: ownLine, message, culprit, advice } of filterMuted(findings, mutedRules)) {
      const line = Math.max(0, linesBefore + ownLine - 1);
      const text = `${message}\nCause: ${CULPRIT_WORDS[culprit]}. ${advice}`;
      const diagnostic = new vscode.Diagnostic(new vscode.Range(line, 0, line, 2 ** 30), text, SEVERITIES[severity]);
      if (diagnostics.push(Object.assign(diagnostic, { source: "Deltascope", code: rule.id })) === MAX_ENTRIES)
        return diagnostics;
    }
  }
  return diagnostics;
}
