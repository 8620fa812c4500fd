import { lastUserTextOf } from "../apis/request";
import type { Exchange, Turn } from "../exchange/model";
import { type Timing, timingOf } from "../exchange/timing";
import { findingsOf } from "../rules/findings";
import type { Finding } from "../rules/rule";
import { describeCancellation, uncheckedOf } from "../rules/unchecked";
import type { Ending } from "../trace/types";
import { truncate } from "../util/words";

/** What lists show of an exchange. It stays in memory, and holds on to nothing of the exchange itself. */
export interface ExchangeSummary {
  id: number;
  api: string;
  stream: boolean;
  model: string;
  status?: number;
  finish: string;
  tokens: { prompt?: number; cached?: number; completion?: number };
  startedAt?: string;
  timing?: Timing;
  /** The start of the last user message. */
  prompt: string;
  /** The tools that the response calls. */
  toolNames: string[];
  turn?: Omit<Turn, "changes">;
  /** Undefined while the response is still arriving or loading. */
  outcome?: Ending["outcome"];
  /** `Cancelled by the client after 3 s` */
  cancellation?: string;
  /** Why it was not checked in full. */
  unchecked: string[];
  findings: (Pick<Finding, "rule" | "severity" | "message" | "culprit" | "advice"> & { line: number })[];
}

export function summarize(id: number, exchange: Exchange): ExchangeSummary {
  const { api, stream, response, output, lastUsage, request, turn, ending, origin } = exchange;
  const finishes = new Set(output.choices.flatMap(({ lastFinish }) => lastFinish?.said ?? []));
  const toolNames = new Set(output.choices.flatMap(({ calls }) => calls.map(({ name }) => truncate(name, 100))));
  // A copy, because a slice of a string keeps the whole string alive.
  const texts = structuredClone({
    model: modelOf(exchange),
    finish: truncate([...finishes].join(", "), 60),
    prompt: request ? truncate(lastUserTextOf(request) || request.prompts[0] || "", 160) : "",
    toolNames: [...toolNames],
    startedAt: origin.startedAt,
  });
  return {
    id,
    api: api.id,
    stream,
    status: response?.status,
    ...texts,
    tokens: { prompt: lastUsage?.prompt, cached: lastUsage?.cached, completion: lastUsage?.completion },
    timing: timingOf(exchange),
    turn: turn && { conversation: turn.conversation, number: turn.number, parent: turn.parent },
    outcome: ending?.outcome,
    cancellation: describeCancellation(exchange),
    unchecked: uncheckedOf(exchange).map(({ why }) => why),
    findings: findingsOf(exchange).map(({ rule, severity, message, culprit, advice, event }) => ({
      ...{ rule, severity, message, culprit, advice },
      line: exchange.lineOf(event),
    })),
  };
}

export function modelOf({ model, request }: Exchange): string {
  return truncate(model || request?.model || "", 200);
}
