import type { Severity } from "../../core/apis/adapter";
import type { Inspection } from "../../core/inspection";
import { filterMuted } from "../../core/rules/findings";
import { CULPRIT_WORDS } from "../../core/rules/rule";
import { MAX_DIAGNOSTICS } from "../diagnostics";
import { readSettings } from "../settings";

/** A finding as the Problems view lists it. */
export interface Problem {
  exchange: number;
  event: number;
  /** The line in the trace, counted from 1. */
  line: number;
  rule: string;
  severity: Severity;
  text: string;
}

/** Lists a trace's findings. If there are too many, repeats of the most frequent rules are left out. */
export function problemsOf({ store }: Inspection): Problem[] {
  const { mutedRules } = readSettings();
  const counts = new Map<string, number>();
  const withFindings = store.summaries().filter(({ findings }) => findings.length > 0);
  const problems = withFindings.flatMap(({ id, findings }) =>
    filterMuted(findings, mutedRules).flatMap(({ rule, severity, event, line, message, culprit, advice }) => {
      const rank = counts.get(rule.id) ?? 0;
      counts.set(rule.id, rank + 1);
      if (rank >= MAX_DIAGNOSTICS) return [];
      const place = [store.count > 1 && `Exchange ${id + 1}`, event > 0 ? `event ${event}` : "request"]
        .filter(Boolean)
        .join(", ");
      const text = `${store.count > 1 ? `${place}: ` : ""}${message}\nCause: ${CULPRIT_WORDS[culprit]}. ${advice}`;
      return { rank, exchange: id, event, line, rule: rule.id, severity, text };
    }),
  );
  const kept = new Set(problems.toSorted((a, b) => a.rank - b.rank).slice(0, MAX_DIAGNOSTICS));
  return problems.filter((problem) => kept.has(problem));
}
