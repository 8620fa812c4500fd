import * as vscode from "vscode";
import { registerCommand } from "./commands";
import { TraceEditor } from "./panel/editor";
import { openTrace } from "./panel/open";
import { registerSchemaTools } from "./schema";
import { Keys } from "./send/keys";
import { RecentTraces } from "./send/recent";
import { sendCommand } from "./send/send-command";
import { Sender } from "./send/sender";

export function activate(context: vscode.ExtensionContext): void {
  const recent = new RecentTraces(context);
  const editor = new TraceEditor(context, (uri) => recent.holds(uri));
  const keys = new Keys(context.secrets);
  const sender = new Sender(editor, keys, recent);

  registerSchemaTools(context);
  registerCommand(context, "send", () => sendCommand(context.globalState, keys, sender));
  registerCommand(context, "inspectFile", async (uri?: vscode.Uri) => {
    const file =
      uri ??
      vscode.window.activeTextEditor?.document.uri ??
      (await vscode.window.showOpenDialog({ title: "Inspect Trace" }))?.[0];
    if (file) await openTrace(file);
  });
  registerCommand(context, "openSample", () =>
    openTrace(vscode.Uri.joinPath(context.extensionUri, "media", "samples", "tool-call.llmtrace")),
  );
}
