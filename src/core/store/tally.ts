import type { Severity } from "../apis/adapter";
import type { Muted } from "../rules/findings";
import { filterMuted } from "../rules/findings";
import { rankOf } from "../rules/rule";
import { runAtOnce, type Steps } from "../util/event-loop";
import { formatNumber, pluralize } from "../util/words";
import { type ExchangeSummary, endsStep } from "./summary";

const MAX_EXAMPLES = 20;
/** A rule is common if at least this many exchanges have it, and at least half of all. */
const MIN_COMMON = 5;

export interface TallyRow {
  rule: string;
  /** The worst that it came with. */
  severity: Severity;
  summary: string;
  /** How many exchanges have it, once or more. */
  count: number;
  /** The ids of the first few. */
  exchanges: number[];
  /** Most exchanges have it, so it does not tell one from another. */
  isCommon: boolean;
}

export interface Tally {
  /** Exchanges that were not cancelled. */
  total: number;
  summary: string;
  /** The worst first, then the most frequent. */
  rows: TallyRow[];
}

/** How often each rule has a finding. */
export function tallyOf(summaries: readonly ExchangeSummary[], muted: Muted = []): Tally {
  return runAtOnce(countFindings(summaries, muted));
}

export function* countFindings(summaries: readonly ExchangeSummary[], muted: Muted): Steps<Tally> {
  const rows = new Map<string, TallyRow>();
  const lastSeen = new Map<string, number>();
  let total = 0;
  let faulty = 0;
  for (const { id, findings: all, outcome } of summaries) {
    if (endsStep(id)) yield;
    const findings = all.length > 0 ? filterMuted(all, muted) : all;
    if (outcome === "cancelled" && findings.length === 0) continue;
    total++;
    if (findings.some(({ severity }) => severity !== "info")) faulty++;
    for (const { rule, severity } of findings) {
      const row = rows.get(rule.id) ?? {
        rule: rule.id,
        severity,
        summary: rule.summary,
        count: 0,
        exchanges: [],
        isCommon: false,
      };
      rows.set(rule.id, row);
      if (rankOf(severity) < rankOf(row.severity)) row.severity = severity;
      if (lastSeen.get(rule.id) !== id && row.count++ < MAX_EXAMPLES) row.exchanges.push(id);
      lastSeen.set(rule.id, id);
    }
  }
  for (const row of rows.values()) row.isCommon = row.count >= Math.max(MIN_COMMON, total / 2);
  return {
    total,
    summary: `${formatNumber(faulty)} of ${pluralize(total, "response")} had an error or a warning.`,
    rows: [...rows.values()].sort((a, b) => rankOf(a.severity) - rankOf(b.severity) || b.count - a.count),
  };
}
