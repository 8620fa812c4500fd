import type { Choice } from "../exchange/choice";
import type { Exchange } from "../exchange/exchange";
import type { Inspection } from "../inspection";
import { findingsOf, type Muted } from "../rules/findings";
import { recoveredCalls } from "../rules/recovery";
import type { Finding } from "../rules/rule";
import { judgeFinish } from "../rules/verdict";

/** What a report adds to one exchange. */
export interface Extras {
  muted?: Muted;
  /** Our own parse of its text, where parsers were chosen. */
  parsed?: Choice[];
  /** What client libraries make of it, where that was asked. */
  clients?: object;
}

/** The `--json` form of a trace, less its exchanges. These fields are a contract: see docs/command-line.md. */
export function traceJson(file: string, { error, count, form, skipped }: Inspection, tally?: object): object {
  return error !== undefined && count === 0 ? { file, error } : { file, error, form, skipped, tally };
}

export function exchangeJson(exchange: Exchange, { muted, parsed, clients }: Extras = {}): object {
  const { dialect, answer, lastUsage, request } = exchange;
  return {
    api: dialect.api,
    stream: exchange.stream,
    model: exchange.model || request?.model || null,
    status: exchange.response?.status ?? null,
    events: exchange.frames.count,
    usage: lastUsage?.sent ?? null,
    choices: answer.choices.map((choice) => choiceJson(choice, exchange)),
    parsed: parsed?.map((choice) => choiceJson(choice, exchange)),
    recovered: answer.choices.flatMap((choice) => {
      const toolCalls = recoveredCalls(choice, exchange);
      return toolCalls ? [{ choice: choice.index, toolCalls }] : [];
    }),
    verdicts: answer.choices.map((choice) => ({ choice: choice.index, ...judgeFinish(choice, exchange) })),
    findings: findingsOf(exchange, muted).map((finding) => findingJson(finding, exchange)),
    clients,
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
