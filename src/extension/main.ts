import type * as vscode from "vscode";
import { registerCommand } from "./commands";
import { registerInspectCommands } from "./inspect-commands";
import { TraceEditor } from "./panel/editor";
import { Problems } from "./problems";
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
  registerInspectCommands(context, editor);
  const problems = new Problems(context);
  editor.onDidOpen((document) => problems.follow(document));
}
