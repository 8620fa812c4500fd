import type { Exchange } from "../exchange/model";
import { PromptFilter } from "../redact/prompt";
import { findingsOf, type Muted } from "../rules/findings";
import type { Finding } from "../rules/rule";
import type { Unchecked } from "../rules/unchecked";
import { memoize } from "../util/memo";

export interface ReportOptions {
  muted?: Muted;
  omitsPrompt?: boolean;
}

export const promptFilterOf: (exchange: Exchange) => PromptFilter = memoize(
  () => [],
  ({ sent, tools }: Exchange) =>
    new PromptFilter(
      sent?.body ?? "",
      tools.map(({ name }) => name),
    ),
);

/** The findings as a report shows them. Without the prompt, what they quote of it is left out too. */
export function reportedFindings(exchange: Exchange, { muted, omitsPrompt }: ReportOptions): Finding[] {
  return findingsOf(exchange, muted).map((finding) => {
    const isOfRequest = finding.event === 0 && !finding.rule.id.startsWith("transport/");
    const mayQuote = isOfRequest || finding.rule.id.startsWith("transport/") || exchange.request?.echoesPrompt;
    if (!omitsPrompt || !mayQuote) return finding;
    return { ...finding, message: promptFilterOf(exchange).filterQuotes(finding.message, isOfRequest) };
  });
}

/** `The response: Cancelled by the client after 3 s.` */
export function describeUnchecked({ what, why }: Unchecked): string {
  return `${what}: ${why}`;
}
