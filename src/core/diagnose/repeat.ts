import { SEVERITIES, type Severity } from "../apis/adapter";
import { filterMuted, type Muted } from "../rules/findings";
import type { ExchangeSummary } from "../store/summary";
import { formatNumber, pluralize } from "../util/words";
import { ask, type Connection } from "./connection";

const MAX_EXAMPLES = 20;

export interface TallyRow {
  rule: string;
  /** The worst that it came with. */
  severity: Severity;
  summary: string;
  /** How many answers have it, once or more. */
  count: number;
  /** The indexes of the first few. */
  exchanges: number[];
}

export interface Tally {
  /** Answers that ran to their end. */
  total: number;
  summary: string;
  /** The worst first, then the commonest. */
  rows: TallyRow[];
}

/** Sends a request as it is, one time after another. Cancelling gives the tally so far. */
export async function repeat(connection: Connection, body: string, times: number, muted?: Muted): Promise<Tally> {
  const indexes: number[] = [];
  for (let done = 0; done < times && !connection.signal?.aborted; done++) {
    connection.onProgress?.({ done, total: times, label: `Request ${done + 1} of ${times}` });
    indexes.push((await ask(connection, body)).index);
  }
  return tallyOf(
    indexes.map((id) => connection.store.summary(id)),
    muted,
  );
}

/** How often each finding occurs. */
export function tallyOf(summaries: readonly ExchangeSummary[], muted: Muted = []): Tally {
  const rows = new Map<string, TallyRow>();
  let total = 0;
  let faulty = 0;
  for (const summary of summaries) {
    if (summary.outcome === "cancelled") continue;
    const findings = filterMuted(summary.findings, muted);
    total++;
    if (findings.some(({ severity }) => severity !== "info")) faulty++;
    const seen = new Set<string>();
    for (const { rule, severity } of findings) {
      const row = rows.get(rule.id) ?? { rule: rule.id, severity, summary: rule.summary, count: 0, exchanges: [] };
      rows.set(rule.id, row);
      if (rank(severity) < rank(row.severity)) row.severity = severity;
      if (!seen.has(rule.id) && row.count++ < MAX_EXAMPLES) row.exchanges.push(summary.id);
      seen.add(rule.id);
    }
  }
  return {
    total,
    summary: `${formatNumber(faulty)} of ${pluralize(total, "answer")} had an error or a warning.`,
    rows: [...rows.values()].sort((a, b) => rank(a.severity) - rank(b.severity) || b.count - a.count),
  };
}

function rank(severity: Severity): number {
  return SEVERITIES.indexOf(severity);
}
