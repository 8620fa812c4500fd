import * as vscode from "vscode";
import { messageOf } from "../core/util/errors";

/** A notification makes a link of `[text](command:...)`, and our messages quote servers and files. */
export function plainText(message: string): string {
  return message.replaceAll("](", "]\u200b(");
}

export function showFailure(error: unknown): void {
  void vscode.window.showErrorMessage(plainText(messageOf(error)));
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
