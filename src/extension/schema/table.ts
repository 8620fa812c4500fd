import * as vscode from "vscode";
import type { SchemaFinding } from "../../core/schema/lint/rule";
import { pluralize } from "../../core/util/words";
import type { CheckedDocument } from "./checked";
import type { Linter } from "./linter";
import { tablePage } from "./table-page";

/** Drawing checks every target, so it waits for a longer pause in typing than diagnostics do. */
const REDRAW_PAUSE_MS = 500;

/** Opens the table of each tool against each target, and keeps it in step with the document. */
export function showTable(linter: Linter, checked: CheckedDocument): void {
  const panel = vscode.window.createWebviewPanel(
    "deltascope.schemaTable",
    `Targets: ${checked.name}`,
    vscode.ViewColumn.Active,
    { enableFindWidget: true, localResourceRoots: [] },
  );
  let timer: NodeJS.Timeout | undefined;
  let drawn: readonly SchemaFinding[] | undefined;

  const draw = (): void => {
    const current = linter.get(checked.document);
    // While the text is broken mid-edit, the last good table stays.
    if (!current || !panel.visible || current.file.problem || current.findings === drawn) return;
    const { file, name, target, findings } = current;
    const lineOf = (finding: SchemaFinding): number => current.rangeOf(file.place(finding)).start.line + 1;
    const rows = file.toolSet.table();
    panel.webview.html = tablePage(`${pluralize(rows.length, "tool")} in ${name}`, rows, target, lineOf);
    drawn = findings;
  };

  const listeners = vscode.Disposable.from(
    panel.onDidChangeViewState(draw),
    linter.onDidPublish(() => {
      clearTimeout(timer);
      timer = setTimeout(draw, REDRAW_PAUSE_MS);
    }),
  );
  panel.onDidDispose(() => {
    clearTimeout(timer);
    listeners.dispose();
  });
  draw();
}
