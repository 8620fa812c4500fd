import * as vscode from "vscode";
import type { TextEdit } from "../../core/schema/source/rewrite";
import { TARGET_NOTES } from "../../core/schema/targets";
import { tally } from "../../core/schema/wording";
import { UserError } from "../../core/util/errors";
import { registerCommand } from "../commands";
import { registerActions } from "./actions";
import type { CheckedDocument } from "./checked";
import { Linter } from "./linter";
import { showTable } from "./table";
import { chooseTarget } from "./target";
import { Trials } from "./trial";

/**
 * No activation event names a file. But package.json gives such files a JSON schema under this scheme,
 * so the editor's own JSON support wakes the extension when one is opened, and for no other JSON.
 */
const WAKING_SCHEME = "deltascope-schema";

export function registerSchemaTools(context: vscode.ExtensionContext): void {
  const linter = new Linter();
  const trials = new Trials(linter);
  context.subscriptions.push(
    linter,
    trials,
    registerActions(linter),
    registerStatus(linter),
    vscode.workspace.registerTextDocumentContentProvider(WAKING_SCHEME, {
      provideTextDocumentContent: ({ path }) =>
        JSON.stringify(path === "/tools" ? { allowComments: true, allowTrailingCommas: true } : {}),
    }),
  );

  registerCommand(context, "schema.validate", () => summarize(checkSelection(linter)));
  registerCommand(context, "schema.chooseTarget", chooseTarget);
  registerCommand(context, "schema.showTable", () => showTable(linter, activeTools(linter)));
  registerCommand(context, "schema.tryArguments", () => trials.start(activeTools(linter)));
  registerCommand(context, "schema.fixAll", () => {
    const checked = activeTools(linter);
    return apply(checked, checked.file.fixAll(checked.target), "There is no safe fix to apply.");
  });
  registerCommand(context, "schema.makeStrict", () => {
    const checked = activeTools(linter);
    return apply(checked, checked.file.makeStrict(), "There is nothing that making strict can change.");
  });
}

/** Checks the selection, or with none the whole document. */
function checkSelection(linter: Linter): CheckedDocument {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new UserError("Open a file with tool definitions first.");
  const { document, selection } = editor;
  if (selection.isEmpty) return linter.check(document);
  // YAML needs the first line's indentation.
  const isIndented = document.lineAt(selection.start).firstNonWhitespaceCharacterIndex >= selection.start.character;
  const start = isIndented ? selection.start.with({ character: 0 }) : selection.start;
  return linter.check(document, { start: document.offsetAt(start), end: document.offsetAt(selection.end) });
}

/** The readable tools of the editor in front. */
function activeTools(linter: Linter): CheckedDocument {
  const checked = linter.get(vscode.window.activeTextEditor?.document) ?? checkSelection(linter);
  const { problem } = checked.file;
  if (problem) throw new UserError(`Line ${checked.rangeOf(problem).start.line + 1}: ${problem.message}`);
  return checked;
}

async function apply(checked: CheckedDocument, edits: readonly TextEdit[], ifNone: string): Promise<void> {
  if (edits.length === 0) void vscode.window.showInformationMessage(ifNone);
  else if (!(await vscode.workspace.applyEdit(checked.workspaceEdit(edits)))) {
    throw new UserError("The editor did not accept the changes.");
  }
}

async function summarize({ findings, file, target }: CheckedDocument): Promise<void> {
  void vscode.window.showInformationMessage(`Tool schemas: ${tally(findings, file.toolSet.tools.length, target)}.`);
  if (findings.length > 0) await vscode.commands.executeCommand("workbench.actions.view.problems");
}

/** Shows the target while a checked document is in front. */
function registerStatus(linter: Linter): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("deltascope.schema.target", vscode.StatusBarAlignment.Right, 100);
  item.name = "Tool Schema Target";
  item.command = "deltascope.schema.chooseTarget";
  const update = (): void => {
    const target = linter.get(vscode.window.activeTextEditor?.document)?.target;
    void vscode.commands.executeCommand("setContext", "deltascope.schema.checking", target !== undefined);
    if (target) {
      item.text = `$(tools) ${target}`;
      item.tooltip = `Tool schemas are checked for ${target}. ${TARGET_NOTES[target]}.`;
      item.show();
    } else item.hide();
  };
  update();
  return vscode.Disposable.from(item, vscode.window.onDidChangeActiveTextEditor(update), linter.onDidPublish(update));
}
