import { findNodeAtLocation, parseTree } from "jsonc-parser";
import * as vscode from "vscode";
import { readRequest } from "../../core/apis";
import { findRejections, REJECTION_RULES } from "../../core/apis/rejections";
import { isObject, nestsTooDeeply, parseJson } from "../../core/json/values";
import { matchesRule } from "../../core/rules/findings";
import { readSettings } from "../settings";

const TYPING_PAUSE_MS = 300;

/** Marks what a provider would reject in a `*.request.json`. `urlOf` gives the address that the file is sent to. */
export function checkRequestFiles(
  context: vscode.ExtensionContext,
  urlOf: (uri: vscode.Uri) => string | undefined,
): void {
  const collection = vscode.languages.createDiagnosticCollection("deltascope-requests");
  const timers = new WeakMap<vscode.TextDocument, NodeJS.Timeout>();
  const checkSoon = (document: vscode.TextDocument): void => {
    const { uri } = document;
    if (!uri.path.endsWith(".request.json") || uri.scheme === "git") return;
    const check = (): void => collection.set(uri, document.isClosed ? undefined : diagnosticsOf(document, urlOf(uri)));
    clearTimeout(timers.get(document));
    timers.set(document, setTimeout(check, TYPING_PAUSE_MS));
  };
  context.subscriptions.push(
    collection,
    vscode.workspace.onDidOpenTextDocument(checkSoon),
    vscode.workspace.onDidChangeTextDocument(({ document }) => checkSoon(document)),
    vscode.workspace.onDidCloseTextDocument(checkSoon),
  );
  vscode.workspace.textDocuments.forEach(checkSoon);
}

function diagnosticsOf(document: vscode.TextDocument, url: string | undefined): vscode.Diagnostic[] {
  const text = document.getText();
  const body = parseJson(text);
  if (!isObject(body) || nestsTooDeeply(body)) return [];
  const { mutedRules } = readSettings();
  const rejections = findRejections(readRequest(body), url).filter(
    ({ rule }) => !mutedRules.some((pattern) => matchesRule(pattern, { id: rule })),
  );
  const tree = rejections.length > 0 ? parseTree(text) : undefined;
  return rejections.map(({ rule, path, message }) => {
    const { offset = 0, length = 0 } = (tree && findNodeAtLocation(tree, path)) ?? {};
    const range = new vscode.Range(document.positionAt(offset), document.positionAt(offset + length));
    const diagnostic = new vscode.Diagnostic(
      range,
      `${message}\n${REJECTION_RULES[rule][1]}`,
      vscode.DiagnosticSeverity.Warning,
    );
    return Object.assign(diagnostic, { source: "Deltascope", code: rule });
  });
}
