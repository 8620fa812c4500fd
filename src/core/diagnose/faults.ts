import type { Culprit, Severity } from "../apis/adapter";
import type { Exchange } from "../exchange/model";
import { findingsOf, type Muted } from "../rules/findings";

/** An error or a warning, as plain data. */
export interface Fault {
  rule: string;
  severity: Severity;
  event: number;
  message: string;
  culprit: Culprit;
}

export function faultsOf(exchange: Exchange, muted?: Muted): Fault[] {
  return findingsOf(exchange, muted)
    .filter(({ severity }) => severity !== "info")
    .map(({ rule, severity, event, message, culprit }) => ({ rule: rule.id, severity, event, message, culprit }));
}

export function rulesOf(faults: readonly Fault[]): string[] {
  return [...new Set(faults.map(({ rule }) => rule))];
}
