import * as vscode from "vscode";
import type { Severity } from "../../core/apis/adapter";
import type { Inspection } from "../../core/inspection";
import { filterMuted } from "../../core/rules/findings";
import { CULPRIT_WORDS } from "../../core/rules/rule";
import { readSettings } from "../settings";

const MAX_ENTRIES = 1000;
const SEVERITY_LEVELS = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  info: vscode.DiagnosticSeverity.Information,
} as const;

/** A finding as the Problems view lists it. */
export interface Problem {
  exchange: number;
  event: number;
  /** From 1, in the trace. */
  line: number;
  rule: string;
  severity: Severity;
  text: string;
}

/** Of too many, those of the rules that most exchanges share are left out. */
export function problemsOf({ store }: Inspection): Problem[] {
  const { mutedRules } = readSettings();
  const counts = new Map<string, number>();
  const problems = store.summaries().flatMap(({ id, findings }) =>
    filterMuted(findings, mutedRules).flatMap(({ rule, severity, event, line, message, culprit, advice }) => {
      const rank = counts.get(rule.id) ?? 0;
      counts.set(rule.id, rank + 1);
      if (rank >= MAX_ENTRIES) return [];
      const place = [store.count > 1 && `Exchange ${id + 1}`, event > 0 ? `event ${event}` : "request"]
        .filter(Boolean)
        .join(", ");
      const text = `${store.count > 1 ? `${place}: ` : ""}${message}\nCause: ${CULPRIT_WORDS[culprit]}. ${advice}`;
      return { rank, exchange: id, event, line, rule: rule.id, severity, text };
    }),
  );
  const kept = new Set(problems.toSorted((a, b) => a.rank - b.rank).slice(0, MAX_ENTRIES));
  return problems.filter((problem) => kept.has(problem));
}

/** `line` counts from 0. */
export function createDiagnostic({ rule, severity, text }: Problem, line: number): vscode.Diagnostic {
  const range = new vscode.Range(Math.max(0, line), 0, Math.max(0, line), 2 ** 30);
  const diagnostic = new vscode.Diagnostic(range, text, SEVERITY_LEVELS[severity]);
  return Object.assign(diagnostic, { source: "Deltascope", code: rule });
}
