import * as vscode from "vscode";
import { Inspection } from "../../core/inspection";
import { baseUrl } from "../../core/net/endpoint";
import { askContextLength } from "../../core/net/models";
import { send } from "../../core/net/send";
import { LiveTrace } from "../../core/trace/live";
import { TraceWriter } from "../../core/trace/writer";
import { exchangeRow } from "../../core/view/overview";
import { showFailure } from "../commands";
import type { Address, Endpoints } from "../endpoints/store";
import { TraceDocument } from "../panel/document";
import type { TraceEditor } from "../panel/editor";
import type { RecentTraces } from "./recent";
import { worstOf } from "./recent-view";

/** Sends a request, and shows its answer in a panel as it arrives. */
export class Sender {
  constructor(
    private readonly editor: TraceEditor,
    private readonly endpoints: Endpoints,
    private readonly recent: RecentTraces,
  ) {}

  async send(address: Address, body: string, viewColumn?: vscode.ViewColumn): Promise<void> {
    const endpoint = await this.endpoints.resolve(address);
    const [path, contextLength] = await Promise.all([this.recent.nextPath(), askContextLength(endpoint, body)]);
    const writer = new TraceWriter(path);
    const document = new TraceDocument(vscode.Uri.file(path), true);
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
    const label = async (): Promise<void> => {
      const [exchange] = inspection.exchanges;
      if (!exchange) return;
      const { prompt, model, api } = exchangeRow(exchange, 0, []);
      const detail = [model, address.name ?? baseUrl(address.url).host].filter(Boolean).join(" · ");
      const summary = {
        label: prompt.replace(/\s+/g, " ") || api,
        detail,
        worst: exchange.ending && worstOf(exchange),
      };
      await this.recent.label(path, summary, !exchange.ending);
    };
    await Promise.all([answered, label(), this.editor.show(document, viewColumn)]).finally(label);
    if (writer.failure) showFailure(writer.failure);
    if (inspection.exchanges[0]?.response?.status === 401) this.offerKey(address, body).catch(showFailure);
  }

  private async offerKey(address: Address, body: string): Promise<void> {
    const message = `${baseUrl(address.url).host} wants a valid API key.`;
    if (!(await vscode.window.showWarningMessage(message, "Enter Key and Resend"))) return;
    if ((await this.endpoints.keys.ask(address.url)) !== undefined) await this.send(address, body);
  }
}
