import * as vscode from "vscode";
import { Inspection } from "../../core/inspection";
import { baseUrl } from "../../core/net/endpoint";
import { send } from "../../core/net/send";
import { LiveTrace } from "../../core/trace/live";
import { TraceWriter } from "../../core/trace/writer";
import { showFailure } from "../commands";
import { TraceDocument } from "../panel/document";
import type { TraceEditor } from "../panel/editor";
import type { Keys } from "./keys";
import type { RecentTraces } from "./recent";

export interface Outgoing {
  url: string;
  body: string;
  contextLength?: number;
  viewColumn?: vscode.ViewColumn;
}

/** Sends a request, and shows its answer in a panel as it arrives. */
export class Sender {
  constructor(
    private readonly editor: TraceEditor,
    private readonly keys: Keys,
    private readonly recent: RecentTraces,
  ) {}

  async send(outgoing: Outgoing): Promise<void> {
    const { url, body, contextLength, viewColumn } = outgoing;
    const endpoint = { url, key: await this.keys.get(url) };
    const writer = new TraceWriter(await this.recent.nextPath());
    const document = new TraceDocument(vscode.Uri.file(writer.path), true);
    document.origin = { uri: document.uri, linesBefore: 0 };
    const inspection = new Inspection();
    inspection.form = "live request";
    const onRecord = new LiveTrace(inspection, writer).nextExchange();
    const answered = document.fill(inspection, (signal) =>
      send({ endpoint, body, contextLength, signal }, (record) => {
        onRecord(record);
        document.changed();
      }).finally(() => writer.close()),
    );
    await Promise.all([answered, this.editor.show(document, viewColumn)]);
    if (writer.failure) showFailure(writer.failure);
    if (inspection.exchanges[0]?.response?.status === 401) this.offerKey(outgoing).catch(showFailure);
  }

  private async offerKey(outgoing: Outgoing): Promise<void> {
    const message = `${baseUrl(outgoing.url).host} wants a valid API key.`;
    if (!(await vscode.window.showWarningMessage(message, "Enter Key and Resend"))) return;
    if ((await this.keys.ask(outgoing.url)) !== undefined) await this.send({ ...outgoing, viewColumn: undefined });
  }
}
