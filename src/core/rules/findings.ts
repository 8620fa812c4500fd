import { SEVERITIES } from "../apis/adapter";
import type { Exchange } from "../exchange/model";
import { memoised } from "../util/memo";
import { grouped } from "../util/words";
import { RULES } from "./catalogue";
import { type Finding, listOf, type Report, type Rule } from "./rule";
import { hasWrongBody } from "./wholeness";

/** Rule ids, or whole families as `leak/*`. */
export type Muted = readonly string[];

const MAX_PER_RULE = 100;

const allFindings = memoised(
  ({ frames, ending, contextLength, tools, formats }: Exchange) => [
    frames.count,
    ending,
    contextLength,
    tools,
    formats,
  ],
  runRules,
);

/** The findings on all that has arrived, in order of event. */
export function findingsOf(exchange: Exchange, muted: Muted = []): Finding[] {
  return unmuted(allFindings(exchange), muted);
}

export function unmuted<Found extends { rule: Rule }>(findings: readonly Found[], muted: Muted): Found[] {
  return findings.filter(({ rule }) => !muted.some((pattern) => matchesRule(pattern, rule)));
}

export function matchesRule(pattern: string, { id }: Rule): boolean {
  return pattern.endsWith("/*") ? id.startsWith(pattern.slice(0, -1)) : pattern === id;
}

function runRules(exchange: Exchange): Finding[] {
  const hasAnswer = !hasWrongBody(exchange);
  const findings = RULES.filter(({ id }) => hasAnswer || id === "transport/wrong-body" || id.startsWith("request/"))
    .filter(({ needs = [] }) => !needs.some((loss) => exchange.hasLost(loss)))
    .flatMap((rule) =>
      capped(listOf(rule.check(exchange))).map((report) => ({
        ...report,
        rule,
        member: report.member ?? rule.member,
        severity: report.severity ?? rule.severity,
        culprit: report.culprit ?? rule.culprit,
        advice: report.advice ?? rule.advice,
      })),
    );
  return withoutEchoes(findings).sort(
    (a, b) => a.event - b.event || SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity),
  );
}

function capped(reports: readonly Report[]): readonly Report[] {
  const last = reports[MAX_PER_RULE - 1];
  if (!last || reports.length === MAX_PER_RULE) return reports;
  const message = `${last.message} ${grouped(reports.length - MAX_PER_RULE)} more like it are not listed.`;
  return [...reports.slice(0, MAX_PER_RULE - 1), { ...last, message }];
}

/** One fault, one finding. A finding on a whole exchange or choice replaces those on its parts. */
function withoutEchoes(findings: Finding[]): Finding[] {
  const scope = (id: string, choice?: number, call?: number): string => `${id} ${choice} ${call}`;
  const replaced = new Set(
    findings.flatMap(({ rule, choice, call }) => (rule.replaces ?? []).map((id) => scope(id, choice, call))),
  );
  return findings.filter(
    ({ rule: { id }, choice, call }) =>
      ![scope(id), scope(id, choice), scope(id, choice, call)].some((key) => replaced.has(key)),
  );
}
