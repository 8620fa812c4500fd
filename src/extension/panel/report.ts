import * as vscode from "vscode";
import type { Exchange } from "../../core/exchange/model";
import { markdownReport } from "../../core/report/markdown";
import { copy } from "../commands";
import { readSettings } from "../settings";

const PROMPT_CHOICES = [
  { label: "Without the prompt", description: "messages keep their roles and lose their words", omitsPrompt: true },
  { label: "With the prompt", description: "the request as it was sent", omitsPrompt: false },
];

export async function copyReport(title: string, exchange: Exchange): Promise<void> {
  const options = { title: "Copy Report", placeHolder: "Credentials are left out either way" };
  const choice =
    exchange.sent?.body === undefined ? PROMPT_CHOICES[0] : await vscode.window.showQuickPick(PROMPT_CHOICES, options);
  if (!choice) return;
  await copy(
    await markdownReport(title, exchange, { muted: readSettings().mutedRules, omitsPrompt: choice.omitsPrompt }),
    "the report",
  );
}
