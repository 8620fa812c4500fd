import * as vscode from "vscode";
import { matchesRule } from "../../core/rules/findings";
import type { SchemaFinding } from "../../core/schema/lint/rule";
import { type SchemaTarget, TARGET_NOTES, TARGETS } from "../../core/schema/targets";
import { readSettings } from "../settings";

const TARGET_SETTING = "deltascope.schema.target";

export function targetFor(scope: vscode.Uri | undefined): SchemaTarget {
  return readSettings(scope)["schema.target"];
}

export function isMuted(scope: vscode.Uri): (finding: SchemaFinding) => boolean {
  const { mutedRules } = readSettings(scope);
  return ({ rule }) => mutedRules.some((pattern) => matchesRule(pattern, rule));
}

/** Stores the choice where it takes effect: with the workspace, or with the folder if that has its own. False if none was made. */
export async function chooseTarget(shown?: SchemaTarget): Promise<boolean> {
  const scope = vscode.window.activeTextEditor?.document.uri;
  const current = shown ?? targetFor(scope);
  const items = TARGETS.map((label) => ({
    label,
    description: TARGET_NOTES[label],
    iconPath: new vscode.ThemeIcon(label === current ? "check" : "blank"),
  }));
  const choice = await vscode.window.showQuickPick(items, { title: "Check Tool Schemas For" });
  if (!choice) return false;
  const settings = vscode.workspace.getConfiguration(undefined, scope);
  const { Global, Workspace, WorkspaceFolder } = vscode.ConfigurationTarget;
  const shared = vscode.workspace.workspaceFolders?.length ? Workspace : Global;
  const hasOwn = settings.inspect(TARGET_SETTING)?.workspaceFolderValue !== undefined;
  await settings.update(TARGET_SETTING, choice.label, hasOwn ? WorkspaceFolder : shared);
  return true;
}
