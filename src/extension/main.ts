import type * as vscode from "vscode";
import { registerInspectCommands } from "./inspect-commands";
import { TraceEditor } from "./panel/editor";
import { Problems } from "./problems";
import { registerLiveWork } from "./requests";
import { registerSchemaTools } from "./schema";
import { RecentTraces } from "./send/recent";

export function activate(context: vscode.ExtensionContext): void {
  const recent = new RecentTraces(context);
  const editor = new TraceEditor(context, (uri) => recent.holds(uri));

  registerSchemaTools(context);
  registerLiveWork(context, editor, recent);
  registerInspectCommands(context, editor);
  const problems = new Problems(context);
  editor.onDidOpen((document) => problems.follow(document));
}
