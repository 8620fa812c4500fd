import { posix } from "node:path";
import * as vscode from "vscode";
import { compare } from "../../core/diagnose/compare/compare";
import type { Exchange } from "../../core/exchange/exchange";
import { Inspection } from "../../core/inspection";
import { UserError } from "../../core/util/errors";
import type { ComparisonView } from "../../core/view/host";
import { exchangeRow } from "../../core/view/overview";
import type { TraceDocument } from "../panel/document";
import { traceFileAt } from "../panel/file-document";
import { pickFile } from "../panel/files";
import { readSettings } from "../settings";

const TITLE = "Compare With";
const MOST_OFFERED = 5000;

/** What each exchange was last compared with. */
export const comparisons: WeakMap<Exchange, ComparisonView> = new WeakMap();

interface Candidate extends vscode.QuickPickItem {
  exchange?: Exchange;
}

/** Asks for the other exchange: one of any open trace, or of a file. */
export async function compareWith(
  own: Exchange,
  document: TraceDocument,
  open: Iterable<TraceDocument>,
): Promise<void> {
  const documents = new Set([document, ...open]);
  const offered = [...documents]
    .flatMap(({ uri, inspection }) => candidatesIn(uri, inspection))
    .filter(({ exchange }) => exchange !== own);
  const picked =
    offered.length > 0
      ? await pick([...offered.slice(0, MOST_OFFERED), { label: "$(folder-opened) A trace file…" }])
      : { label: "" };
  const other = picked && !picked.exchange ? await pickFromFile() : picked;
  if (!other?.exchange) return;
  const indexOf = (exchange: Exchange): number | undefined => {
    const index = document.inspection.exchanges.indexOf(exchange);
    return index < 0 ? undefined : index;
  };
  comparisons.set(own, {
    comparison: compare(own, other.exchange, readSettings().mutedRules),
    a: { name: "this answer", exchange: indexOf(own) },
    b: { name: other.label, exchange: indexOf(other.exchange) },
  });
  document.changed();
}

function pick(candidates: Candidate[]): Thenable<Candidate | undefined> {
  return vscode.window.showQuickPick(candidates, { title: TITLE, matchOnDescription: true });
}

async function pickFromFile(): Promise<Candidate | undefined> {
  const uri = await pickFile(TITLE);
  if (!uri) return undefined;
  const inspection = new Inspection();
  await inspection.loadFile(traceFileAt(uri));
  const candidates = candidatesIn(uri, inspection);
  if (candidates.length === 0) throw new UserError(inspection.error);
  return candidates.length > 1 ? pick(candidates) : candidates[0];
}

function candidatesIn(uri: vscode.Uri, { exchanges }: Inspection): Candidate[] {
  const name = posix.basename(uri.path);
  return exchanges.flatMap((exchange, index) => {
    const { model, finish, prompt } = exchangeRow(exchange, index, []);
    const description = [model, exchange.stream ? "streamed" : "unary", finish, prompt].filter(Boolean).join(" · ");
    return exchange.ending
      ? [{ label: exchanges.length > 1 ? `${name} #${index + 1}` : name, description, exchange }]
      : [];
  });
}
