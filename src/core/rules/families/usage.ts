import type { Usage } from "../../apis/deltas";
import type { Exchange } from "../../exchange/model";
import { formatNumber, pluralize } from "../../util/words";
import { holdsRedaction, isTruncated } from "../completeness";
import type { Rule } from "../rule";

/** Text averages at least two characters per token, so under 0.25 means that almost nothing was delivered. */
const HIDDEN = { leastTokens: 50, mostCharactersPerToken: 0.25 };

/** OpenAI counts reasoning tokens in multiples of this number, and counts the remainder as output. */
const REASONING_STEP = 64;

function countsReasoningApart({ prompt = 0, completion = 0, reasoning = 0, total }: Usage): boolean {
  return reasoning > 0 && prompt + completion + reasoning === total;
}

/** Whether the response ended normally, so that its last usage object is the final one. */
function isFinal(exchange: Exchange): boolean {
  const { ending, output, flaws } = exchange;
  if (!ending || !output.allFinished || flaws.has("server-error")) return false;
  return !isTruncated(exchange) && !exchange.hasGaps;
}

function countDeliveredCharacters({ output }: Exchange): number {
  let count = 0;
  for (const { texts, calls } of output.choices) {
    for (const { text } of texts) count += text.length;
    for (const { name, args } of calls) count += name.length + args.text.length;
  }
  return count;
}

export const USAGE_RULES: readonly Rule[] = [
  {
    id: "usage/missing",
    severity: "warning",
    summary: "Token usage was requested but not sent",
    breaks: "Clients cannot track cost or context size.",
    advice:
      "Update the server, or check that no gateway drops stream_options or the usage chunk, which has no choices.",
    culprit: "server",
    needs: ["request", "envelope", "ending"],
    check(exchange) {
      const { request, stream, lastUsage, doneEvent, frames } = exchange;
      if (!request?.wantsUsage || !stream || lastUsage || !isFinal(exchange)) return undefined;
      return {
        event: doneEvent ?? frames.count,
        message: "stream_options.include_usage is true, but the stream has no usage.",
      };
    },
  },
  {
    id: "usage/inconsistent",
    severity: "warning",
    summary: "The token counts contradict each other",
    breaks: "Billing is wrong, and agents compact their context at the wrong time.",
    advice: "Do not rely on this server's token totals. Some servers count hidden reasoning only in the total.",
    culprit: "server",
    member: "usage",
    check(exchange) {
      const { ending, lastUsage } = exchange;
      if (!ending || !lastUsage || countsReasoningApart(lastUsage)) return undefined;
      const problem = findContradiction(lastUsage, isFinal(exchange) && countDeliveredCharacters(exchange) > 0);
      return problem ? { event: lastUsage.event, message: `The token usage is inconsistent: ${problem}.` } : undefined;
    },
  },
  {
    id: "usage/reasoning-apart",
    severity: "info",
    summary: "Reasoning tokens are not included in the completion tokens",
    breaks: "Cost tracking that reads only the completion tokens reports too little.",
    advice: "xAI counts tokens this way. Add the reasoning tokens to the completion tokens, or use the total.",
    culprit: "server",
    member: "usage",
    check({ ending, lastUsage }) {
      if (!ending || !lastUsage || !countsReasoningApart(lastUsage)) return undefined;
      const { event, completion = 0, reasoning = 0 } = lastUsage;
      return {
        event,
        message: `The total includes ${pluralize(reasoning, "reasoning token")} in addition to ${pluralize(completion, "completion token")}.`,
      };
    },
  },
  {
    id: "usage/over-limit",
    severity: "warning",
    summary: "More tokens were generated than the limit allows",
    breaks: "Requests can exceed their token budgets and timeouts.",
    advice: "The server may not support this field. Try max_tokens instead of max_completion_tokens, or the reverse.",
    culprit: "server",
    member: "usage",
    check({ request, lastUsage, ending }) {
      if (!ending || !request?.limit || lastUsage?.completion === undefined) return undefined;
      const { limit, n, promptCount, bestOf = 1 } = request;
      const { completion, reasoning = 0, rejectedPrediction = 0, event } = lastUsage;
      const sequences = Math.max(n, bestOf) * promptCount;
      const excused = rejectedPrediction + (limit.mayExcludeReasoning ? reasoning : 0);
      if (completion - excused <= (limit.tokens + 1) * sequences) return undefined;
      const each = sequences > 1 ? ` for each of ${sequences} choices` : "";
      return {
        event,
        message: `${pluralize(completion, "token")} were generated, but ${limit.field} is ${formatNumber(limit.tokens)}${each}.`,
      };
    },
  },
  {
    id: "usage/hidden-tokens",
    severity: "info",
    summary: "The server counted many tokens but sent almost no output",
    breaks: "No client fails, but most of the generated output never reaches the client.",
    advice:
      "Check the raw output. A parser may have dropped an incomplete tool call, or the server may be hiding the reasoning.",
    culprit: "unknown",
    member: "usage",
    check(exchange) {
      const { lastUsage, output } = exchange;
      if (!lastUsage || !isFinal(exchange) || output.choices.some(({ otherOutputs }) => otherOutputs.size > 0))
        return undefined;
      const { completion = 0, reasoning = 0, rejectedPrediction = 0, event } = lastUsage;
      const inside = countsReasoningApart(lastUsage) ? 0 : reasoning && reasoning + REASONING_STEP;
      const tokens = completion - inside - rejectedPrediction;
      const characters = countDeliveredCharacters(exchange);
      if (tokens < HIDDEN.leastTokens || characters > tokens * HIDDEN.mostCharactersPerToken) return undefined;
      if (output.choices.some(holdsRedaction)) return undefined;
      // People shorten the text of a response that they quote.
      if (exchange.isPasted && output.choices.some(({ content }) => /\.{3}|…/.test(content?.text.toString() ?? "")))
        return undefined;
      return {
        event,
        message: `The server counted ${pluralize(tokens, "output token")} but sent only ${pluralize(characters, "character")}.`,
      };
    },
  },
];

function findContradiction(usage: Usage, hasOutput: boolean): string | undefined {
  const { prompt, completion, total, reasoning = 0, cached = 0 } = usage;
  const lowest = Math.min(prompt ?? 0, completion ?? 0, total ?? 0, reasoning, cached);
  if (lowest < 0) return `one of the counts is ${lowest}`;
  if (prompt !== undefined && completion !== undefined && total !== undefined && prompt + completion !== total) {
    return `${prompt} prompt and ${completion} completion tokens do not add up to the total of ${total}`;
  }
  if (reasoning > (completion ?? Infinity))
    return `${reasoning} reasoning tokens exceed the ${completion} completion tokens`;
  if (cached > (prompt ?? Infinity)) return `${cached} cached tokens exceed the ${prompt} prompt tokens`;
  return completion === 0 && hasOutput ? "the completion has 0 tokens, but the response has output" : undefined;
}
