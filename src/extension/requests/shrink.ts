import * as vscode from "vscode";
import type { Progress } from "../../core/diagnose/connection";
import { DEFAULT_BUDGET, describeShrunk, shrink, shrinkableRulesOf } from "../../core/diagnose/shrink/shrink";
import { baseUrl } from "../../core/endpoint/endpoint";
import type { Exchange } from "../../core/exchange/model";
import { UserError } from "../../core/util/errors";
import { connect } from "../../node/connection";
import { plainText } from "../commands";
import { LiveDocument } from "../send/live-document";
import type { RecentTraces } from "../send/recent";
import { readSettings } from "../settings";
import type { ExchangeActions } from "./exchange-actions";

const TITLE = "Shrink Request";

/** Finds the smallest request that still has an exchange's finding, and opens it as a request file. */
export class RequestShrinker {
  constructor(
    private readonly actions: ExchangeActions,
    private readonly recent: RecentTraces,
  ) {}

  async shrink(exchange: Exchange): Promise<void> {
    const rules = shrinkableRulesOf(exchange, readSettings().mutedRules);
    if (rules.length === 0)
      throw new UserError("This exchange has no error or warning that its request alone could reproduce.");
    const items = rules.map((rule) => ({ label: rule, description: `sends up to ${DEFAULT_BUDGET} requests` }));
    const rule = await vscode.window.showQuickPick(items, { title: `${TITLE}: Finding to Keep` });
    const chosen = rule && (await this.actions.address(exchange, TITLE));
    if (!chosen) return;
    const { endpoint, body } = chosen;
    const document = await LiveDocument.create(this.recent, "shrink", body);
    const options = { location: vscode.ProgressLocation.Notification, title: "Shrinking", cancellable: true };
    await vscode.window.withProgress(options, (progress, token) => {
      token.onCancellationRequested(() => document.work?.abort());
      return document.run(
        () => ({ label: `Shrinking for ${rule.label}`, detail: baseUrl(endpoint.url).host }),
        async (trace, signal) => {
          const onProgress = ({ done, total, label }: Progress): void =>
            progress.report({ message: `request ${done + 1} of at most ${total}. ${label}` });
          const connection = await connect(endpoint, body, trace, {
            store: document.inspection.store,
            signal,
            onProgress,
          });
          const shrunk = await shrink(connection, body, { rules: [rule.label], api: endpoint.api }).catch((error) => {
            if (!signal.aborted) throw error;
          });
          if (!shrunk) return;
          await this.actions.editAndResend(await connection.store.get(shrunk.exchange));
          void vscode.window.showInformationMessage(plainText(describeShrunk(body, shrunk)));
        },
      );
    });
  }
}
