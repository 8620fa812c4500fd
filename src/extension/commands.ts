import * as vscode from "vscode";
import { describeError, setErrorLog } from "../core/util/errors";

/** A notification makes a link of `[text](command:...)`, and our messages quote servers and files. */
export function plainText(message: string): string {
  return message.replaceAll("](", "]\u200b(");
}

/** Sends the stacks of internal errors to an output channel, which appears with the first of them. */
export function registerErrorLog(context: vscode.ExtensionContext): void {
  let channel: vscode.LogOutputChannel | undefined;
  setErrorLog("the Deltascope output channel", (stack) => {
    channel ??= vscode.window.createOutputChannel("Deltascope", { log: true });
    channel.error(stack);
  });
  context.subscriptions.push({ dispose: () => channel?.dispose() });
}

/** Like `describeError`, and the editor's file errors are no bugs either. */
export function explainFailure(error: unknown): string {
  return error instanceof vscode.FileSystemError ? error.message : describeError(error);
}

export function showWarning(message: string): void {
  void vscode.window.showWarningMessage(plainText(message));
}

export function showFailure(error: unknown): void {
  void vscode.window.showErrorMessage(plainText(explainFailure(error)));
}

/** Registers `deltascope.NAME`, and shows a failure in its own words. */
export function registerCommand<Args extends unknown[]>(
  context: vscode.ExtensionContext,
  name: string,
  run: (...args: Args) => unknown,
): void {
  const command = vscode.commands.registerCommand(`deltascope.${name}`, async (...args: Args) => {
    try {
      await run(...args);
    } catch (error) {
      showFailure(error);
    }
  });
  context.subscriptions.push(command);
}

export async function copy(text: string, what: string): Promise<void> {
  await vscode.env.clipboard.writeText(text);
  vscode.window.setStatusBarMessage(`Copied ${what}`, 3000);
}
