import * as vscode from "vscode";
import { baseUrl, type Endpoint, secretNamesOf } from "../../core/endpoint/endpoint";
import { Inspection } from "../../core/inspection";
import { formatNumber, pluralize } from "../../core/util/words";
import type { LoopbackServer } from "../../node/loopback";
import { startRecorder } from "../../node/recorder";
import { TraceWriter } from "../../node/trace-writer";
import { showFailure, showWarning } from "../commands";
import { TraceDocument } from "../panel/document";
import type { TraceEditor } from "../panel/editor";
import { openTrace } from "../panel/open";
import { KEPT, type RecentTraces } from "../send/recent";
import { addResult, type Result } from "../send/recent-view";

/** One run of the recorder. It continues when its panel is closed, because an application depends on it. */
export class Recording {
  private readonly inspection = new Inspection();
  private writer: TraceWriter | undefined;
  private document: TraceDocument | undefined;
  /** The message for the empty panel. It is set while the recorder is listening. */
  private waiting: string | undefined;
  private count = 0;
  private faulty = 0;
  private result: Result = {};

  constructor(
    private readonly upstream: Endpoint,
    private readonly editor: TraceEditor,
    private readonly recent: RecentTraces,
    private readonly onProgress: (progress: string) => void,
  ) {
    this.inspection.form = "recording";
  }

  get path(): string | undefined {
    return this.writer?.path;
  }

  async listen(port: number): Promise<LoopbackServer> {
    const path = await this.recent.nextPath("recording");
    const server = await startRecorder({
      upstream: this.upstream.url,
      port,
      openWriter: () => {
        this.writer = new TraceWriter(path);
        return this.writer;
      },
      inspection: this.inspection,

      secretNames: secretNamesOf(this.upstream),
      onNotice: showWarning,
      onChange: () => this.document?.changed(),
      onEnd: (exchange) => this.tally(exchange),
      onProblem: showFailure,
    });
    this.waiting = `Set your application's base URL to ${server.url}. Each exchange appears here as it happens.`;
    await this.label(path, true);
    return { ...server, close: () => server.close().then(() => this.close(path, server.describeUnrecorded())) };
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

  private tally(id: number): void {
    this.count++;
    const summary = this.inspection.store.summary(id);
    if (addResult({}, summary).worst !== "info") this.faulty++;
    this.result = addResult(this.result, summary);
    this.onProgress(`${formatNumber(this.count)}${this.faulty > 0 ? ` $(warning) ${formatNumber(this.faulty)}` : ""}`);
  }

  private async close(path: string, unrecorded: string | undefined): Promise<void> {
    if (unrecorded) showWarning(unrecorded);
    this.waiting = undefined;
    if (this.document) this.document.waiting = undefined;
    this.document?.changed();
    await this.label(path, false);
    if ((this.writer?.size ?? 0) <= KEPT.megabytes * 1e6) return;
    const message = `This recording is over ${KEPT.megabytes} MB, so the next request or recording will replace it.`;
    vscode.window
      .showWarningMessage(message, "Save As…")
      .then((chosen) => chosen && this.recent.save(path))
      .then(undefined, showFailure);
  }

  private label(path: string, isActive: boolean): Promise<void> {
    const { name, url } = this.upstream;
    const label = `Recording of ${name ?? baseUrl(url).host}`;
    const detail = isActive ? "" : pluralize(this.count, "exchange");
    return this.recent.label(path, { label, detail, ...this.result }, isActive);
  }
}
