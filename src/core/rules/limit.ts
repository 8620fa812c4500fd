import type { Choice, Exchange } from "../exchange/model";
import { formatNumber, pluralize } from "../util/words";

export interface LimitEvidence {
  /** `passed` means well beyond the limit, so the server did not apply the limit. */
  state: "below" | "reached" | "passed" | "unknown";
  /** A clause that says how that is known, or why it is not. */
  reason: string;
}

interface Limit {
  tokens: number;
  words: string;
}

/** Whether a choice reached its effective limit: the requested one, or the context that remains after the prompt. */
export function checkLimit(choice: Choice, exchange: Exchange): LimitEvidence {
  const total = exchange.lastUsage?.completion;
  if (total === undefined) {
    const reason = exchange.hasLost("envelope")
      ? "no token count was read from this text"
      : "the response has no token count";
    return { state: "unknown", reason };
  }
  const { choices } = exchange.output;
  const limit = findEffectiveLimit(exchange, total / choices.length);
  if (!limit) {
    const why = exchange.request ? "the request sets no limit" : "the trace has no request";
    return { state: "unknown", reason: `${why}, and the model's context length is not known` };
  }
  // Some servers leave the last token out of their count.
  const uncounted = choice.firstFinish?.meaning === "length" ? (exchange.request?.limit?.uncounted ?? 1) : 0;
  if (total < limit.tokens && total + uncounted >= limit.tokens)
    return compare(limit.tokens, limit, `${pluralize(total, "token")} were counted, not including control tokens`);
  if (choices.length === 1)
    return compare(total, limit, `${pluralize(total, "token")} ${total === 1 ? "was" : "were"} generated`);

  // Usage covers all choices together. Logprobs may leave out reasoning, so they can only prove "reached".
  const own = choice.tokenLog.count;
  if (own >= limit.tokens && (exchange.request?.promptCount ?? 1) === 1) {
    return compare(own, limit, `this choice has ${pluralize(own, "token")}`);
  }
  const together = `the ${choices.length} choices used ${pluralize(total, "token")} together`;
  if (total >= limit.tokens * choices.length) return compare(total / choices.length, limit, together, " for each");
  const others = choices.filter(({ index }) => index !== choice.index);
  const truncated = others.filter(({ firstFinish }) => firstFinish?.meaning === "length").length;
  if (total - truncated * limit.tokens < limit.tokens) return compare(0, limit, together, " for each");
  return { state: "unknown", reason: `${together}, and the trace does not say how many each used` };
}

function compare(count: number, limit: Limit, counting: string, scope = ""): LimitEvidence {
  const reason = `${counting}, and ${limit.words}${scope}`;
  if (count < limit.tokens) return { state: "below", reason };
  // Some servers also count the token that did not fit.
  return { state: count <= limit.tokens + 1 ? "reached" : "passed", reason };
}

function findEffectiveLimit(exchange: Exchange, meanCount: number): Limit | undefined {
  const { request, echoedLimit, contextLength, lastUsage } = exchange;
  const limit = request ? request.limit : echoedLimit;
  const asked = limit && { tokens: limit.tokens, words: `\`${limit.field}\` is ${formatNumber(limit.tokens)}` };
  if (contextLength === undefined || lastUsage?.prompt === undefined) return asked;
  // With several prompts this is the mean. The total reaches it only if every choice used all of its space.
  const left = contextLength - lastUsage.prompt / (request?.promptCount ?? 1);
  // A server that shifts its context, or a wrong context length, shows as more tokens than there was room for.
  if (meanCount > left + 1 || (asked && asked.tokens <= left)) return asked;
  const words = `the context of ${formatNumber(contextLength)} leaves room for ${formatNumber(Math.round(left))} after the prompt`;
  return { tokens: left, words };
}
