import type { ClientReport } from "../diagnose/clients/outcomes";
import type { Tally } from "../diagnose/repeat";
import type { Choice } from "../exchange/choice";
import type { Exchange } from "../exchange/exchange";
import type { Inspection } from "../inspection";
import { findingsOf, type Muted } from "../rules/findings";
import { recoveredCalls } from "../rules/recovery";
import type { Finding } from "../rules/rule";
import { judgeFinish } from "../rules/verdict";

export interface ReportOptions {
  muted?: Muted;
  /** Our own parse of an exchange's text, where parsers were chosen. */
  parsed?: ReadonlyMap<Exchange, Choice[]>;
  /** What client libraries make of an exchange, where that was asked. */
  clients?: ReadonlyMap<Exchange, ClientReport>;
  /** How often each finding occurs, where one request was repeated. */
  tally?: Tally;
}

/** The `--json` form of `inspect` and `send`. Its fields are a contract: see docs/command-line.md. */
export function jsonReport(file: string, inspection: Inspection, options: ReportOptions): object {
  const { error, exchanges, form, skipped } = inspection;
  if (error !== undefined && exchanges.length === 0) return { file, error };
  return {
    file,
    error,
    form,
    skipped,
    exchanges: exchanges.map((exchange) => exchangeJson(exchange, options)),
    tally: options.tally,
  };
}

function exchangeJson(exchange: Exchange, { muted, parsed, clients }: ReportOptions): object {
  const { dialect, answer, lastUsage, request } = exchange;
  return {
    api: dialect.api,
    stream: exchange.stream,
    model: exchange.model || request?.model || null,
    status: exchange.response?.status ?? null,
    events: exchange.frames.count,
    usage: lastUsage ? JSON.parse(lastUsage.json) : null,
    choices: answer.choices.map((choice) => choiceJson(choice, exchange)),
    parsed: parsed?.get(exchange)?.map((choice) => choiceJson(choice, exchange)),
    recovered: answer.choices.flatMap((choice) => {
      const toolCalls = recoveredCalls(choice, exchange);
      return toolCalls ? [{ choice: choice.index, toolCalls }] : [];
    }),
    verdicts: answer.choices.map((choice) => ({ choice: choice.index, ...judgeFinish(choice, exchange) })),
    findings: findingsOf(exchange, muted).map((finding) => findingJson(finding, exchange)),
    clients: clients?.get(exchange),
  };
}

function choiceJson(choice: Choice, { dialect }: Exchange): object {
  return {
    index: choice.index,
    content: choice.content?.text.toString() ?? "",
    reasoning: choice.reasoning?.text.toString() ?? "",
    refusal: choice.refusal?.text.toString(),
    toolCalls: choice.calls.map(({ id, name, args }) => ({ id: id || null, name, arguments: args.text.toString() })),
    // Responses has a status in its place, which the verdict gives.
    finishReason: dialect.api === "responses" ? undefined : (choice.lastFinish?.said ?? null),
  };
}

function findingJson(
  { rule, severity, event, message, choice, call, culprit, advice }: Finding,
  exchange: Exchange,
): object {
  return { rule: rule.id, severity, event, line: exchange.lineOf(event), message, choice, call, culprit, advice };
}
