import * as vscode from "vscode";
import type { SourceSpan } from "../../core/schema/source/tree";
import { CheckedDocument } from "./checked";
import { TARGET_SETTING } from "./target";

const TOOL_FILES = /\.(tools|request)\.(jsonc?|ya?ml)$/i;
/** The two sides of a diff are not files that anyone is writing. */
const READ_ONLY_SCHEMES = ["git", "pr", "review"];
const TYPING_PAUSE_MS = 150;
/** The editor shows no more than this for one file. */
const MAX_DIAGNOSTICS = 1000;

/** Keeps diagnostics up to date for files named as tools or requests, and for any other that the user asks for. */
export class Linter implements vscode.Disposable {
  private readonly checked = new Map<vscode.TextDocument, CheckedDocument>();
  private readonly timers = new Map<vscode.TextDocument, NodeJS.Timeout>();
  private readonly diagnostics = vscode.languages.createDiagnosticCollection("deltascope.schema");
  private readonly published = new vscode.EventEmitter<CheckedDocument>();
  readonly onDidPublish = this.published.event;

  private readonly subscriptions = [
    this.diagnostics,
    this.published,
    vscode.workspace.onDidOpenTextDocument((document) => this.checkByName(document)),
    vscode.workspace.onDidCloseTextDocument((document) => this.forget(document)),
    vscode.workspace.onDidChangeTextDocument((event) => this.follow(event)),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration(TARGET_SETTING)) for (const one of this.checked.values()) this.publish(one);
    }),
  ];

  constructor() {
    for (const document of vscode.workspace.textDocuments) this.checkByName(document);
  }

  get(document: vscode.TextDocument | undefined): CheckedDocument | undefined {
    return document && this.checked.get(document);
  }

  /** Checks a document, or a part of it, from now until it is closed. */
  check(document: vscode.TextDocument, part?: SourceSpan): CheckedDocument {
    const checked = new CheckedDocument(document, part);
    this.checked.set(document, checked);
    this.publish(checked);
    return checked;
  }

  dispose(): void {
    for (const document of this.checked.keys()) this.forget(document);
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  private checkByName(document: vscode.TextDocument): void {
    const { path, scheme } = document.uri;
    if (TOOL_FILES.test(path) && !READ_ONLY_SCHEMES.includes(scheme)) this.check(document);
  }

  private follow({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    const checked = this.checked.get(document);
    if (!checked || contentChanges.length === 0) return;
    checked.follow(contentChanges);
    clearTimeout(this.timers.get(document));
    this.timers.set(
      document,
      setTimeout(() => this.publish(checked), TYPING_PAUSE_MS),
    );
  }

  private publish(checked: CheckedDocument): void {
    const { document, findings } = checked;
    clearTimeout(this.timers.get(document));
    const errorsFirst = findings.toSorted((a, b) => Number(b.severity === "error") - Number(a.severity === "error"));
    const shown = errorsFirst.slice(0, MAX_DIAGNOSTICS).map((finding) => checked.diagnosticOf(finding));
    this.diagnostics.set(document.uri, shown);
    this.published.fire(checked);
  }

  private forget(document: vscode.TextDocument): void {
    clearTimeout(this.timers.get(document));
    this.timers.delete(document);
    if (this.checked.delete(document)) this.diagnostics.delete(document.uri);
  }
}
