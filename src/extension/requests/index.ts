import * as vscode from "vscode";
import { promptBody } from "../../core/apis";
import { registerCommand } from "../commands";
import type { EndpointPicker } from "../endpoints/picker";
import type { EndpointNode } from "../endpoints/tree";
import type { TraceEditor } from "../panel/editor";
import { registerRecording, registerReplay } from "../recorder";
import type { RecentTraces } from "../send/recent";
import { registerRecentView } from "../send/recent-view";
import { sendCommand } from "../send/send-command";
import { Sender } from "../send/sender";
import { ExchangeActions } from "./exchange-actions";
import { RequestFiles, type Wanted } from "./files";
import { importCurlCommand } from "./import-curl";

/** All that talks to a server: endpoints, sending, request files, the recorder and replay. */
export function registerLiveWork(
  context: vscode.ExtensionContext,
  editor: TraceEditor,
  recent: RecentTraces,
  picker: EndpointPicker,
): ExchangeActions {
  const sender = new Sender(editor, picker.endpoints, recent);
  const files = new RequestFiles(picker, sender);
  registerRecentView(context, recent);
  registerRecording(context, editor, picker, recent);
  context.subscriptions.push(vscode.languages.registerCodeLensProvider({ pattern: "**/*.request.json" }, files));

  registerCommand(context, "send", () => sendCommand(picker, sender));
  registerCommand(context, "endpoints.send", (node: EndpointNode) => sendCommand(picker, sender, node));
  registerCommand(context, "request.new", () => files.create(`${promptBody("", "Hello")}\n`));
  registerCommand(context, "request.importCurl", () => importCurlCommand(files, picker.endpoints));
  registerCommand(context, "request.send", (uri?: vscode.Uri, wanted?: Wanted) => files.send(uri, wanted));
  registerCommand(context, "request.copyAsCurl", (uri?: vscode.Uri) => files.copyAsCurl(uri));
  return new ExchangeActions(picker, sender, files, registerReplay(context));
}
