import { basename } from "node:path";
import * as vscode from "vscode";
import type { Exchange } from "../../core/exchange/exchange";
import { findingsOf } from "../../core/rules/findings";
import { SEVERITIES, type Severity } from "../../core/rules/rule";
import { registerCommand } from "../commands";
import { saveAs } from "../panel/files";
import { openTrace } from "../panel/open";
import { readSettings } from "../settings";
import { KEPT, type RecentTrace, type RecentTraces } from "./recent";

const ICONS: Readonly<Record<Severity, [id: string, colour: string]>> = {
  error: ["error", "list.errorForeground"],
  warning: ["warning", "list.warningForeground"],
  info: ["pass", "testing.iconPassed"],
};

/** The worse of a severity so far and an exchange's findings. `info` stands for no fault. */
export function worstOf(exchange: Exchange, soFar: Severity = "info"): Severity {
  const found = findingsOf(exchange, readSettings().mutedRules).map(({ severity }) => severity);
  return SEVERITIES.find((severity) => severity === soFar || found.includes(severity)) ?? soFar;
}

export function registerRecentView(context: vscode.ExtensionContext, recent: RecentTraces): void {
  const view: vscode.TreeView<RecentTrace> = vscode.window.createTreeView("deltascope.recent", {
    canSelectMany: true,
    treeDataProvider: {
      onDidChangeTreeData: recent.onDidChange,
      getTreeItem: (trace) => itemFor(trace, recent.active.has(trace.path)),
      async getChildren() {
        const traces = await recent.list();
        view.message = traces.length > 0 ? `The latest ${KEPT.count} are kept, up to ${KEPT.megabytes} MB.` : undefined;
        return traces;
      },
    },
  });
  context.subscriptions.push(view);
  registerCommand(context, "recent.open", ({ path }: RecentTrace) => openTrace(vscode.Uri.file(path)));
  registerCommand(context, "recent.save", (trace?: RecentTrace) => trace && saveTrace(trace.path));
  registerCommand(context, "recent.delete", (trace?: RecentTrace, selected?: RecentTrace[]) =>
    recent.remove(selected ?? (trace ? [trace] : [])),
  );
  registerCommand(context, "recent.clear", async () => {
    const question = "Delete all recent exchanges and recordings?";
    if (await vscode.window.showWarningMessage(question, { modal: true }, "Delete"))
      await recent.remove(await recent.list());
  });
}

export function saveTrace(path: string): Promise<void> {
  return saveAs(basename(path), "Save Trace", (target) =>
    vscode.workspace.fs.copy(vscode.Uri.file(path), target, { overwrite: true }),
  );
}

function itemFor(trace: RecentTrace, isActive: boolean): vscode.TreeItem {
  const { path, label, detail, worst, modified } = trace;
  const [id, colour] = isActive
    ? ["record", "list.errorForeground"]
    : worst
      ? ICONS[worst]
      : ["pulse", "icon.foreground"];
  const isToday = modified.toDateString() === new Date().toDateString();
  const when = modified.toLocaleString(vscode.env.language, isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
  return {
    id: path,
    label,
    description: `${when} · ${detail}`,
    tooltip: [label, detail, modified.toLocaleString(vscode.env.language)].join("\n"),
    iconPath: new vscode.ThemeIcon(id, new vscode.ThemeColor(colour)),
    contextValue: isActive ? "active" : "ended",
    command: { command: "deltascope.recent.open", title: "Open", arguments: [trace] },
  };
}
