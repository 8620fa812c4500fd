import * as vscode from "vscode";
import { Inspection } from "../../core/inspection";
import { memorySource } from "../../core/trace/sources";
import { TraceDocument } from "../panel/document";
import { traceFileAt } from "../panel/file-document";
import { openTrace } from "../panel/open";
import type { Problem } from "./diagnostics";
import { createDiagnostic, problemsOf } from "./diagnostics";

const TYPING_PAUSE_MS = 300;
const TRACE_LANGUAGES = ["sse", "llmtrace"];
/**
 * VS Code does not tell a custom editor which problem was clicked. So a panel's problems belong to a list under this
 * scheme, one line each. When the list opens at a line, it is closed again and the panel moves there.
 */
const LIST_SCHEME = "deltascope-findings";

interface Listed {
  /** The document that Problems shows them under. */
  uri: vscode.Uri;
  problems: Problem[];
  /** Absent for a trace that is open as text. */
  panel?: TraceDocument;
}

/** Findings in the Problems view, for traces open in a panel or as text. */
export class Problems {
  private readonly collection = vscode.languages.createDiagnosticCollection("deltascope");
  /** By the panel's or the text editor's document. */
  private readonly checked = new Map<TraceDocument | vscode.TextDocument, Inspection>();
  private listed: Listed[] = [];
  private readonly timers = new WeakMap<vscode.TextDocument, NodeJS.Timeout>();
  private readonly listChanges = new vscode.EventEmitter<vscode.Uri>();

  constructor(context: vscode.ExtensionContext) {
    context.subscriptions.push(
      this.collection,
      vscode.workspace.onDidOpenTextDocument((text) => this.checkSoon(text)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.checkSoon(document)),
      vscode.workspace.onDidCloseTextDocument((text) => this.update(text)),
      vscode.workspace.onDidChangeConfiguration(
        (change) => change.affectsConfiguration("deltascope.mutedRules") && this.publish(),
      ),
      vscode.workspace.registerTextDocumentContentProvider(LIST_SCHEME, {
        onDidChange: this.listChanges.event,
        provideTextDocumentContent: (uri) =>
          ["Findings", ...(this.find(uri)?.problems ?? []).map(({ rule }) => rule)].join("\n"),
      }),
      vscode.window.onDidChangeVisibleTextEditors((editors) =>
        Promise.all(editors.map((editor) => this.redirect(editor))),
      ),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.redirect(textEditor)),
    );
    for (const text of vscode.workspace.textDocuments) this.checkSoon(text);
  }

  follow(document: TraceDocument): void {
    if (document.isTemporary) return;
    const update = (): void => {
      if (document.origin && !document.work) this.update(document, document.inspection);
    };
    document.subscriptions.push(document.onDidChange(update), { dispose: () => this.update(document) });
    update();
  }

  private find(uri: vscode.Uri): Listed | undefined {
    return this.listed.find((each) => each.uri.toString() === uri.toString());
  }

  /** The list's first line is a heading, because the cursor is there until the click has moved it. */
  private async redirect({ document: { uri }, selection }: vscode.TextEditor): Promise<void> {
    if (uri.scheme !== LIST_SCHEME) return;
    const { panel, problems } = this.find(uri) ?? {};
    const problem = problems?.[selection.start.line - 1];
    if (!panel || !problem) return;

    const tabsOf = (shown: vscode.Uri): vscode.Tab[] =>
      vscode.window.tabGroups.all
        .flatMap(({ tabs }) => tabs)
        .filter(({ input }) => (input as vscode.TabInputText | undefined)?.uri?.toString() === shown.toString());
    panel.reveal(problem.exchange, problem.event);
    await openTrace(
      panel.uri,
      tabsOf(panel.uri).find(({ input }) => input instanceof vscode.TabInputCustom)?.group.viewColumn,
    );
    // Another event may have closed it already.
    await vscode.window.tabGroups.close(tabsOf(uri), true).then(undefined, () => {});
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
      if (!text.isClosed && text.version === version) this.update(text, inspection);
    };
    clearTimeout(this.timers.get(text));
    this.timers.set(text, setTimeout(check, TYPING_PAUSE_MS));
  }

  private update(owner: TraceDocument | vscode.TextDocument, inspection?: Inspection): void {
    if (!this.checked.delete(owner) && !inspection) return;
    if (inspection) this.checked.set(owner, inspection);
    this.publish();
  }

  private publish(): void {
    const asText = new Set(
      [...this.checked.keys()].flatMap((owner) => (owner instanceof TraceDocument ? [] : owner.uri.toString())),
    );
    this.collection.clear();
    this.listed = [];
    for (const [owner, inspection] of this.checked) {
      const panel = owner instanceof TraceDocument ? owner : undefined;
      const origin = panel?.origin;
      if (origin && asText.has(origin.uri.toString())) continue;
      const problems = problemsOf(inspection);
      const uri = panel ? panel.uri.with({ scheme: LIST_SCHEME, path: `${panel.uri.path} findings` }) : owner.uri;
      this.listed.push({ uri, problems, panel });
      if (panel) this.listChanges.fire(uri);
      const isSelection = origin?.uri !== panel?.uri;
      // A selection's source is open as text, and the panel opens on a file's only problem. So those stay at their lines.
      if (origin && (isSelection || (problems.length === 1 && inspection.store.count === 1))) {
        const diagnostics = problems.map((problem, at) => {
          const entry = new vscode.Location(uri, new vscode.Position(at + 1, 0));
          const relatedInformation = [new vscode.DiagnosticRelatedInformation(entry, "Show it in the panel")];
          return Object.assign(createDiagnostic(problem, origin.linesBefore + problem.line - 1), {
            relatedInformation,
          });
        });
        this.collection.set(origin.uri, [...(this.collection.get(origin.uri) ?? []), ...diagnostics]);
      } else
        this.collection.set(
          uri,
          problems.map((problem, at) => createDiagnostic(problem, panel ? at + 1 : problem.line - 1)),
        );
    }
  }
}
