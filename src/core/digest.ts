import type { Exchange } from "./exchange/exchange";
import { findingsOf } from "./rules/findings";
import type { Finding } from "./rules/rule";
import { describeCancellation, uncheckedOf } from "./rules/unchecked";
import type { Api } from "./shapes/apis";
import { decodeUtf8, encodeUtf8 } from "./util/bytes";
import { clipped } from "./util/words";

/** What lists show of an exchange. It holds on to nothing of the exchange itself. */
export interface Digest {
  api: Api;
  stream: boolean;
  model: string;
  status?: number;
  finish: string;
  tokens?: number;
  prompt: string;
  turn?: { conversation: number; number: number };
  isOpen: boolean;
  /** `Cancelled by the client after 3 s` */
  cancellation?: string;
  /** Why it was not checked in full. */
  unchecked: string[];
  findings: (Pick<Finding, "rule" | "severity" | "message" | "culprit" | "advice"> & { line: number })[];
}

export function digestOf(exchange: Exchange): Digest {
  const { dialect, stream, response, answer, lastUsage, request, turn, ending } = exchange;
  const finishes = new Set(answer.choices.flatMap(({ lastFinish }) => lastFinish?.said ?? []));
  return {
    api: dialect.api,
    stream,
    model: modelOf(exchange),
    status: response?.status,
    finish: clipped([...finishes].join(", "), 60),
    tokens: lastUsage?.completion,
    prompt: detached(clipped(request?.lastUserText || request?.prompts[0] || "", 160)),
    turn: turn && { conversation: turn.conversation, number: turn.number },
    isOpen: !ending,
    cancellation: describeCancellation(exchange),
    unchecked: uncheckedOf(exchange).map(({ why }) => why),
    findings: findingsOf(exchange).map(({ rule, severity, message, culprit, advice, event }) => ({
      rule,
      severity,
      message,
      culprit,
      advice,
      line: exchange.lineOf(event),
    })),
  };
}

export function modelOf({ model, request }: Exchange): string {
  return clipped(model || request?.model || "", 200);
}

/** A slice of a string keeps the whole string alive. */
function detached(text: string): string {
  return decodeUtf8(encodeUtf8(text));
}
