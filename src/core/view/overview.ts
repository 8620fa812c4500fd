import { SEVERITIES } from "../apis/adapter";
import { timingOf } from "../exchange/timing";
import { filterMuted, type Muted } from "../rules/findings";
import { CULPRIT_WORDS, type Finding, finishEvent } from "../rules/rule";
import { describeCancellation, describeLonePart, uncheckedOf } from "../rules/unchecked";
import { judgeFinish } from "../rules/verdict";
import { type ExchangeSummary, modelOf } from "../store/summary";
import type { ViewContext } from "./context";
import type { ExchangeRow, FindingView, Overview } from "./types";

const SHOWN_FINDINGS = 200;
const SHOWN_CHOICES = 256;

export function overviewOf({ exchange, output, findings, parserWarnings }: ViewContext): Overview {
  const { api, response, sent, frames, ending, lastUsage, request, contextLength } = exchange;
  const { errorText } = exchange.origin;
  return {
    route: describeLonePart(exchange) ?? api.route,
    errorText,
    offersRawOutput: !api.rawText && !errorText,
    model: modelOf(exchange),
    status: response?.status,
    host: sent?.url && URL.canParse(sent.url) ? new URL(sent.url).host : undefined,
    eventCount: frames.count,
    isOpen: !ending,
    unchecked: uncheckedOf(exchange),
    cancellation: describeCancellation(exchange),
    timing: timingOf(exchange),
    tokens: lastUsage?.completion,
    limit: output.choiceCount === 1 ? request?.limit?.tokens : undefined,
    contextLength,
    hasProbabilities: exchange.output.choices.some(({ tokenLog }) => tokenLog.scored > 0),
    isRawModelText: exchange.origin.rawModelText === true,
    verdicts: output.choices.slice(0, SHOWN_CHOICES).map((choice) => ({
      ...judgeFinish(choice, exchange),
      choice: choice.index,
      event: finishEvent(choice, exchange),
    })),
    findings: findings.slice(0, SHOWN_FINDINGS).map(findingView),
    findingCount: findings.length,
    parserWarnings,
    hasRequest: request !== undefined,
    hasCalls: exchange.output.choices.some(({ calls }) => calls.length > 0),
  };
}

export function exchangeRow({ findings: all, ...summary }: ExchangeSummary, muted: Muted): ExchangeRow {
  const findings = filterMuted(all, muted);
  return {
    ...summary,
    findingCount: findings.length,
    rules: [...new Set(findings.map(({ rule }) => rule.id))],
    worst: SEVERITIES.find((severity) => findings.some((finding) => finding.severity === severity)),
  };
}

function findingView({ rule, severity, event, choice, message, culprit, advice }: Finding): FindingView {
  const { id, summary, breaks } = rule;
  return { rule: id, severity, event, choice, summary, message, blame: CULPRIT_WORDS[culprit], breaks, advice };
}
