import * as vscode from "vscode";
import { TARGET_NOTES } from "../../core/schema/targets";
import type { Linter } from "./linter";

/** Shows the target while a checked document is in front. */
export function registerStatus(linter: Linter): vscode.Disposable {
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
