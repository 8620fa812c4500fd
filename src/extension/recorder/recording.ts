import * as vscode from "vscode";
import type { Exchange } from "../../core/exchange/exchange";
import { Inspection } from "../../core/inspection";
import { baseUrl } from "../../core/net/endpoint";
import type { LoopbackServer } from "../../core/net/loopback";
import { startRecorder } from "../../core/net/recorder";
import type { Severity } from "../../core/rules/rule";
import { MEBIBYTE } from "../../core/trace/lines";
import { TraceWriter } from "../../core/trace/writer";
import { counted, grouped } from "../../core/util/words";
import { showFailure } from "../commands";
import type { Address } from "../endpoints/store";
import { TraceDocument } from "../panel/document";
import type { TraceEditor } from "../panel/editor";
import { openTrace } from "../panel/open";
import { KEPT, type RecentTraces } from "../send/recent";
import { saveTrace, worstOf } from "../send/recent-view";

const KEPT_IN_MEMORY = 128 * MEBIBYTE;

/** One run of the recorder. It goes on when its panel is closed, since an application depends on it. */
export class Recording {
  private readonly inspection = new Inspection();
  private writer: TraceWriter | undefined;
  private document: TraceDocument | undefined;
  /** Set while it listens. */
  private waiting: string | undefined;
  private count = 0;
  private faulty = 0;
  private worst: Severity | undefined;

  constructor(
    private readonly upstream: Address,
    private readonly editor: TraceEditor,
    private readonly recent: RecentTraces,
    private readonly onProgress: (progress: string) => void,
  ) {
    this.inspection.form = "recording";
  }

  async listen(port: number): Promise<LoopbackServer> {
    const path = await this.recent.nextPath();
    const server = await startRecorder({
      upstream: this.upstream.url,
      port,
      openWriter: () => {
        this.writer = new TraceWriter(path);
        return this.writer;
      },
      inspection: this.inspection,
      keptBytes: KEPT_IN_MEMORY,
      onChange: () => this.document?.changed(),
      onEnd: (exchange) => this.tally(exchange),
      onProblem: showFailure,
    });
    this.waiting = `Set your application's base URL to ${server.url}. Each exchange shows here as it happens.`;
    await this.label(path, true);
    return { url: server.url, close: () => server.close().then(() => this.close(path)) };
  }

  async show(): Promise<void> {
    if (!this.writer) return;
    if (this.document) return openTrace(this.document.uri);
    const document = new TraceDocument(vscode.Uri.file(this.writer.path), true);
    document.origin = { uri: document.uri, linesBefore: 0 };
    document.inspection = this.inspection;
    document.waiting = this.waiting;
    document.subscriptions.push({
      dispose: () => {
        this.document = undefined;
      },
    });
    this.document = document;
    await this.editor.show(document);
  }

  private tally(exchange: Exchange): void {
    this.count++;
    if (worstOf(exchange) !== "info") this.faulty++;
    this.worst = worstOf(exchange, this.worst);
    this.onProgress(`${grouped(this.count)}${this.faulty > 0 ? ` $(warning) ${grouped(this.faulty)}` : ""}`);
  }

  private async close(path: string): Promise<void> {
    this.waiting = undefined;
    if (this.document) this.document.waiting = undefined;
    this.document?.changed();
    await this.label(path, false);
    if ((this.writer?.size ?? 0) <= KEPT.megabytes * 1e6) return;
    const message = `This recording is over ${KEPT.megabytes} MB, so the next request or recording will replace it.`;
    vscode.window
      .showWarningMessage(message, "Save As…")
      .then((chosen) => chosen && saveTrace(path))
      .then(undefined, showFailure);
  }

  private label(path: string, isActive: boolean): Promise<void> {
    const { name, url } = this.upstream;
    const label = `Recording of ${name ?? baseUrl(url).host}`;
    const detail = isActive ? "live" : counted(this.count, "exchange");
    return this.recent.label(path, { label, detail, worst: this.worst }, isActive);
  }
}
