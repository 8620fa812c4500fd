import { createBirpc } from "birpc";
import * as vscode from "vscode";
import * as z from "zod";
import { messageOf } from "../../core/util/errors";
import { type Host, type Panel, QUERIES } from "../../core/view/host";
import { TraceView } from "../../core/view/trace-view";
import { readSettings } from "../settings";
import { actionsFor } from "./actions";
import { TraceDocument } from "./document";
import { followFile } from "./file-document";
import { openTrace, VIEW_TYPES } from "./open";
import { pageHtml } from "./page";

/** A call from the page, in birpc's terms. */
const call = z.object({ t: z.literal("q"), i: z.string().optional(), m: z.string(), a: z.array(z.unknown()) });

/** Shows trace documents. Those that are not plain files are made elsewhere and handed to `show`. */
export class TraceEditor implements vscode.CustomReadonlyEditorProvider<TraceDocument> {
  private readonly prepared = new Map<string, TraceDocument>();
  private readonly opened = new vscode.EventEmitter<TraceDocument>();
  readonly onDidOpen: vscode.Event<TraceDocument> = this.opened.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly isTemporary: (uri: vscode.Uri) => boolean,
  ) {
    for (const viewType of Object.values(VIEW_TYPES)) {
      context.subscriptions.push(
        vscode.window.registerCustomEditorProvider(viewType, this, { supportsMultipleEditorsPerDocument: true }),
      );
    }
  }

  async show(document: TraceDocument, viewColumn?: vscode.ViewColumn): Promise<void> {
    this.prepared.set(document.uri.toString(), document);
    await openTrace(document.uri, viewColumn);
  }

  openCustomDocument(uri: vscode.Uri): TraceDocument {
    const document = this.prepared.get(uri.toString()) ?? new TraceDocument(uri, this.isTemporary(uri));
    if (!this.prepared.delete(uri.toString())) followFile(document);
    this.opened.fire(document);
    return document;
  }

  resolveCustomEditor(document: TraceDocument, panel: vscode.WebviewPanel): void {
    const { webview } = panel;
    const dist = vscode.Uri.joinPath(this.context.extensionUri, "dist");
    const subscriptions: vscode.Disposable[] = [];
    const page = createBirpc<Panel, Host>(hostFor(document, subscriptions), {
      // An Error does not survive JSON.
      post: (message) => webview.postMessage("e" in message ? { ...message, e: messageOf(message.e) } : message),
      on: (listener) =>
        subscriptions.push(
          webview.onDidReceiveMessage((message) => call.safeParse(message).success && listener(message)),
        ),
      eventNames: ["changed"],
    });
    subscriptions.push(document.onDidChange(() => panel.visible && page.changed()));
    panel.onDidDispose(() => {
      for (const subscription of subscriptions) subscription.dispose();
      page.$close();
    });
    webview.options = { enableScripts: true, localResourceRoots: [dist] };
    webview.html = pageHtml(webview, dist);
  }
}

function hostFor(document: TraceDocument, subscriptions: vscode.Disposable[]): Host {
  let current: TraceView | undefined;
  const view = (): TraceView => {
    if (current?.inspection !== document.inspection)
      current = new TraceView(document.inspection, { muted: readSettings().mutedRules });
    return current;
  };
  subscriptions.push(
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (!change.affectsConfiguration("deltascope")) return;
      current = undefined;
      document.changed();
    }),
  );
  // JSON turns an omitted argument into null.
  const queries = QUERIES.map((name) => [
    name,
    (...args: unknown[]) =>
      Reflect.apply(
        view()[name],
        view(),
        args.map((arg) => arg ?? undefined),
      ),
  ]);
  return { ...Object.fromEntries(queries), ...actionsFor(document, view) };
}
