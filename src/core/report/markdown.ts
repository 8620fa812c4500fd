import { type Exchange, renderedPromptOf } from "../exchange/model";
import { getHeaderValue } from "../http";
import { describeSkip, type Inspection } from "../inspection";
import { recoveredCalls } from "../rules/recovery";
import { CULPRIT_WORDS, type Finding } from "../rules/rule";
import { describeCancellation, uncheckedOf } from "../rules/unchecked";
import { judgeFinish } from "../rules/verdict";
import { Run } from "../store/run";
import type { ExchangeSummary } from "../store/summary";
import { decodeUtf8 } from "../util/bytes";
import { formatNumber, pluralize, truncate } from "../util/words";
import { formatCurlCommand } from "./curl";
import {
  describeUnchecked,
  listReportedFindings,
  omitPromptFromFrame,
  promptFilterOf,
  type ReportOptions,
} from "./findings";
import { formatCodeBlock, formatInlineCode } from "./markup";

import {
  describeNoFindings,
  describeOccurrences,
  describeOmitted,
  describeTotals,
  formatRunTable,
  selectShown,
} from "./run";

const FRAME_BYTES = 1500;
const EXCERPT_CHARACTERS = 120;
const FINDINGS_WITH_FRAMES = 20;
const LISTED_CHOICES = 16;
const TABLE_END_ROWS = 50;
/** Of a longer prompt, this many characters are kept at each end. */
const PROMPT_END_CHARACTERS = 12_000;
/** In a report on a run, a longer request is left out. Issue trackers take about 65,000 characters in all. */
const MAX_RUN_REQUEST_LENGTH = 10_000;

/** A bug report for an issue tracker. */
export async function writeMarkdownReport(
  title: string,
  exchange: Exchange,
  options: ReportOptions & { maxRequestLength?: number; scope?: string },
): Promise<string> {
  const { muted, omitsPrompt = false, maxRequestLength, scope } = options;
  const findings = listReportedFindings(exchange, { muted, omitsPrompt });
  const unchecked = uncheckedOf(exchange).map(describeUnchecked);
  const results = [
    findings.length > 0 && pluralize(findings.length, "finding"),
    unchecked.length > 0 && (describeCancellation(exchange) ?? "not fully checked"),
  ];
  const sections = [
    `## ${formatInlineCode(title)}: ${results.filter(Boolean).join("; ") || "no findings"}`,
    writeFacts(exchange, scope),
  ];
  if (unchecked.length > 0) sections.push("### Not checked", formatCodeBlock(unchecked.join("\n")));
  for (const [at, finding] of findings.entries()) {
    sections.push(...writeFinding(finding));
    if (at < FINDINGS_WITH_FRAMES && finding.event > 0)
      sections.push(await writeFrames(finding, exchange, omitsPrompt));
  }
  sections.push(...writeEnding(exchange), ...writeRequest(exchange, omitsPrompt, maxRequestLength));
  if (!omitsPrompt) sections.push(...writePrompt(exchange));
  return `${sections.join("\n\n")}\n`;
}

/** A report on some exchanges of a trace, part by part. Several lead with the summary of their run. */
export async function* formatMarkdownParts(
  title: string,
  inspection: Inspection,
  summaries: readonly ExchangeSummary[],
  { all, ...options }: ReportOptions & { all?: boolean },
): AsyncIterable<string> {
  const { store } = inspection;
  const run = summaries.length > 1 ? Run.create(summaries, options.muted) : undefined;
  const { ids, omitted } = selectShown(summaries, options.muted, all);
  const maxRequestLength = run && !all ? MAX_RUN_REQUEST_LENGTH : undefined;
  if (run) yield writeRunSummary(title, run, ids, options.omitsPrompt);
  for (const id of ids) {
    const isOneOfSeveral = store.count > 1;
    const name = isOneOfSeveral ? `${title.replace(/#\d+$/, "")}#${id + 1}` : title;
    const others = run ? "" : "; the others are not covered here";
    const scope = isOneOfSeveral ? `Exchange ${id + 1} of ${formatNumber(store.count)}${others}` : undefined;
    yield writeMarkdownReport(name, await store.get(id), { ...options, maxRequestLength, scope });
  }
  if (omitted > 0) yield `${describeOmitted(omitted)}\n`;
  const omissions = writeOmissions(title, inspection);
  if (omissions) yield omissions;
}

/** A whole report on one exchange of a trace, or else on all of them. */
export async function createMarkdown(
  title: string,
  inspection: Inspection,
  { only, ...options }: ReportOptions & { only?: number },
): Promise<string> {
  const { store } = inspection;
  const parts: string[] = [];
  const summaries = only === undefined ? store.summaries() : [store.summary(only)];
  for await (const part of formatMarkdownParts(title, inspection, summaries, options)) parts.push(part);
  return parts.join("\n");
}

/** The head of a report on several exchanges. A long table keeps its ends, and the rows of `shown`. */
function writeRunSummary(title: string, run: Run, shown: readonly number[], omitsPrompt?: boolean): string {
  const { tally, order } = run;
  const totals = run.totals;
  const wanted = new Set(shown);
  const ids = order.filter((id, at) => wanted.has(id) || at < TABLE_END_ROWS || at >= order.length - TABLE_END_ROWS);
  const findings = tally.rows.map(
    (row) =>
      `- ${row.severity} ${formatInlineCode(row.rule)}: ${row.summary}. In ${formatInlineCode(describeOccurrences(row, tally.total))}.`,
  );
  const sections = [
    `# ${formatInlineCode(title)}: ${pluralize(order.length, "exchange")}`,
    describeTotals(totals).slice(1).join(" · "),
    findings.join("\n") || describeNoFindings(totals),
    formatCodeBlock([...formatRunTable(run, ids, omitsPrompt)].join("\n")),
    ids.length < order.length && `The table leaves out ${pluralize(order.length - ids.length, "row")}.`,
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

/** What a file holds and its exchanges' reports do not cover, if anything. */
function writeOmissions(title: string, { failure, error, skipped }: Inspection): string | undefined {
  const lines = [error, ...skipped.map(describeSkip)].filter(Boolean);
  if (lines.length === 0) return undefined;
  return `## ${formatInlineCode(title)}: ${failure ? "not read in full" : "skipped parts"}\n\n${formatCodeBlock(lines.join("\n"))}\n`;
}

function writeFacts(exchange: Exchange, scope: string | undefined): string {
  const { api, stream, frames, model, request, response, lastUsage } = exchange;
  const server = getHeaderValue(response?.headers ?? [], "server");
  const facts = [
    scope && `${scope}. It is in lines ${exchange.lineOf(0)} to ${exchange.lineOf(frames.count)} of the file.`,
    `API: ${api.route}, ${stream ? `streamed in ${pluralize(frames.count, "event")}` : "non-streaming"}`,
    (model || request?.model) && `Model: ${formatInlineCode(model || request?.model || "")}`,
    response && `HTTP ${response.status}${server ? ` from ${formatInlineCode(server)}` : ""}`,
    lastUsage && `Tokens: ${lastUsage.prompt ?? "?"} prompt, ${lastUsage.completion ?? "?"} completion`,
  ];
  return facts.flatMap((fact) => (fact ? `- ${fact}` : [])).join("\n");
}

function writeFinding({ rule, severity, event, message, culprit, advice }: Finding): string[] {
  return [
    `### ${severity}: ${rule.summary}`,
    `${formatInlineCode(rule.id)} at ${event > 0 ? `event ${event}` : "the request"}; ${CULPRIT_WORDS[culprit]}. Effect: ${rule.breaks}`,
    formatCodeBlock(`${message}\n\nNext step: ${advice}`),
  ];
}

/** The finding's own frame, and those that it only makes sense beside. */
async function writeFrames(
  { event, choice, call, rule, span }: Finding,
  exchange: Exchange,
  omitsPrompt: boolean,
): Promise<string> {
  const owner = exchange.output.findChoice(choice ?? -1);
  const related = [
    owner?.calls[call ?? -1]?.event,
    ...(rule.id.startsWith("finish/") ? [owner?.firstFinish?.event, exchange.lastUsage?.event] : []),
  ];
  const events = [...new Set([event - 1, event, ...related])]
    .filter((each): each is number => each !== undefined && each > 0)
    .sort((a, b) => a - b);
  const frames = await Promise.all(
    events.map(async (each) => {
      const text = decodeUtf8(await exchange.frames.bytes(each, FRAME_BYTES)).replace(/\r\n?/g, "\n");
      const isClipped = exchange.frames.position(each).length > FRAME_BYTES;
      return `: event ${each}\n${omitsPrompt ? omitPromptFromFrame(text, each, exchange) : text}${isClipped ? "…" : ""}`;
    }),
  );
  // A long frame is truncated, and the fault may be in the part that is left out.
  const mayQuote = !(omitsPrompt && exchange.request?.echoesPrompt);
  if (span && mayQuote && exchange.frames.position(event).length > FRAME_BYTES) {
    const from = Math.max(0, span.start - EXCERPT_CHARACTERS);
    const excerpt = span.track.text.slice(from, span.start + EXCERPT_CHARACTERS).toWellFormed();
    frames.push(`: the text around character ${formatNumber(span.start + 1)}\n${from > 0 ? "…" : ""}${excerpt}`);
  }
  return formatCodeBlock(frames.join("\n\n"));
}

function writeEnding(exchange: Exchange): string[] {
  const { choices } = exchange.output;
  const lines = choices.slice(0, LISTED_CHOICES).flatMap((choice) => {
    const label = choices.length > 1 ? `Choice ${choice.index}: ` : "";
    const recovered = (recoveredCalls(choice, exchange) ?? []).filter(({ how }) => how !== "");
    return [
      label + judgeFinish(choice, exchange).explanation,
      ...recovered.map((call) => `${label}Recovered (${call.how}): ${call.name} ${truncate(call.arguments, 500)}`),
    ];
  });
  return lines.length > 0 ? ["### How the response ended", formatCodeBlock(lines.join("\n"))] : [];
}

function writeRequest(exchange: Exchange, omitsPrompt: boolean, maxLength = Number.POSITIVE_INFINITY): string[] {
  const { sent, request, api } = exchange;
  if (sent?.body === undefined) return [];
  const size = pluralize(sent.body.length, "character");
  if (sent.body.length > maxLength) return [`The request has ${size}. A report of this exchange alone includes it.`];
  const full = request ? sent.body.trim().replaceAll("\r", "") : sent.body;
  // Only in JSON can the prompt be told from the rest.
  const body = omitsPrompt ? request && promptFilterOf(exchange).filterJson(full) : full;
  return [
    `### Request${omitsPrompt ? ", without the prompt" : ""}`,
    formatCodeBlock(formatCurlCommand({ ...sent, body }, api.route), "sh"),
  ];
}

function writePrompt(exchange: Exchange): string[] {
  const { text, source = "", previous } = renderedPromptOf(exchange) ?? {};
  if (text === undefined) return [];
  const omitted = text.length - 2 * PROMPT_END_CHARACTERS;
  const [head, tail] = [text.slice(0, PROMPT_END_CHARACTERS), text.slice(-PROMPT_END_CHARACTERS)];
  const gap = `The report leaves out ${pluralize(omitted, "character")} here.`;
  const shown = omitted > 0 ? [formatCodeBlock(head), gap, formatCodeBlock(tail)] : [formatCodeBlock(text)];
  return ["### Rendered prompt", source, ...shown, ...(previous ? [formatCodeBlock(previous.summary)] : [])];
}
