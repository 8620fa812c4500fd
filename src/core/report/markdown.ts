import type { Exchange } from "../exchange/model";
import { headerValue } from "../http";
import { describeSkip, type Inspection } from "../inspection";
import { scanJson } from "../json/scanner";
import { recoveredCalls } from "../rules/recovery";
import { CULPRIT_WORDS, type Finding } from "../rules/rule";
import { describeCancellation, uncheckedOf } from "../rules/unchecked";
import { judgeFinish } from "../rules/verdict";
import { decodeUtf8 } from "../util/bytes";
import { pluralize, truncate } from "../util/words";
import { curlCommand } from "./curl";
import { describeUnchecked, promptFilterOf, type ReportOptions, reportedFindings } from "./findings";
import { codeBlock, inlineCode } from "./markup";
import { promptSections } from "./prompt";

const FRAME_BYTES = 1500;
const FINDINGS_WITH_FRAMES = 20;
const LISTED_CHOICES = 16;

/** A bug report for an issue tracker. */
export async function markdownReport(
  title: string,
  exchange: Exchange,
  { muted, omitsPrompt = false }: ReportOptions,
): Promise<string> {
  const findings = reportedFindings(exchange, { muted, omitsPrompt });
  const unchecked = uncheckedOf(exchange).map(describeUnchecked);
  const results = [
    findings.length > 0 && pluralize(findings.length, "finding"),
    unchecked.length > 0 && (describeCancellation(exchange) ?? "not fully checked"),
  ];
  const sections = [
    `## ${inlineCode(title)}: ${results.filter(Boolean).join("; ") || "no findings"}`,
    factsOf(exchange),
  ];
  if (unchecked.length > 0) sections.push("### Not checked", codeBlock(unchecked.join("\n")));
  for (const [at, finding] of findings.entries()) {
    sections.push(...findingSections(finding));
    if (at < FINDINGS_WITH_FRAMES && finding.event > 0) sections.push(await framesFor(finding, exchange, omitsPrompt));
  }
  sections.push(...endingSections(exchange), ...requestSections(exchange, omitsPrompt));
  if (!omitsPrompt) sections.push(...promptSections(exchange));
  return `${sections.join("\n\n")}\n`;
}

/** What a file holds and its exchanges' reports do not cover, if anything. */
export function markdownOmissions(title: string, { failure, error, skipped }: Inspection): string | undefined {
  const lines = [error, ...skipped.map(describeSkip)].filter(Boolean);
  if (lines.length === 0) return undefined;
  return `## ${inlineCode(title)}: ${failure ? "not read in full" : "skipped parts"}\n\n${codeBlock(lines.join("\n"))}\n`;
}

function factsOf({ api, stream, frames, model, request, response, lastUsage }: Exchange): string {
  const server = headerValue(response?.headers ?? [], "server");
  const facts = [
    `API: ${api.route}, ${stream ? `streamed in ${pluralize(frames.count, "event")}` : "unary"}`,
    (model || request?.model) && `Model: ${inlineCode(model || request?.model || "")}`,
    response && `HTTP ${response.status}${server ? ` from ${inlineCode(server)}` : ""}`,
    lastUsage && `Tokens: ${lastUsage.prompt ?? "?"} prompt, ${lastUsage.completion ?? "?"} completion`,
  ];
  return facts.flatMap((fact) => (fact ? `- ${fact}` : [])).join("\n");
}

function findingSections({ rule, severity, event, message, culprit, advice }: Finding): string[] {
  return [
    `### ${severity}: ${rule.summary}`,
    `${inlineCode(rule.id)} at ${event > 0 ? `event ${event}` : "the request"}; ${CULPRIT_WORDS[culprit]}. Who breaks: ${rule.breaks}`,
    codeBlock(`${message}\n\nWhat to do: ${advice}`),
  ];
}

/** The finding's own frame, and those that it only makes sense beside. */
async function framesFor(
  { event, choice, call, rule }: Finding,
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
  return codeBlock(frames.join("\n\n"));
}

function omitPromptFromFrame(text: string, event: number, exchange: Exchange): string {
  const filter = promptFilterOf(exchange);
  const start = text.indexOf("{");
  const json = text.slice(start);
  if (start < 0 || scanJson(json).fault || !/^(\s*\w*:.*\n)*\s*(data: ?|error: ?|\[\s*)?$/.test(text.slice(0, start)))
    return filter.filterText(text);
  const isError =
    exchange.isHttpError ||
    exchange.output.tracksAt(event).some(({ channel }) => channel === "error" || channel === "ignored");
  return (
    text.slice(0, start) + filter.filterJson(json, isError || !exchange.recognised || exchange.request?.echoesPrompt)
  );
}

function endingSections(exchange: Exchange): string[] {
  const { choices } = exchange.output;
  const lines = choices.slice(0, LISTED_CHOICES).flatMap((choice) => {
    const label = choices.length > 1 ? `Choice ${choice.index}: ` : "";
    const recovered = (recoveredCalls(choice, exchange) ?? []).filter(({ how }) => how !== "");
    return [
      label + judgeFinish(choice, exchange).explanation,
      ...recovered.map((call) => `${label}Recovered (${call.how}): ${call.name} ${truncate(call.arguments, 500)}`),
    ];
  });
  return lines.length > 0 ? ["### How it ended", codeBlock(lines.join("\n"))] : [];
}

function requestSections(exchange: Exchange, omitsPrompt: boolean): string[] {
  const { sent, request, api } = exchange;
  if (sent?.body === undefined) return [];
  const full = request ? sent.body.trim().replaceAll("\r", "") : sent.body;
  // Only in JSON can the prompt be told from the rest.
  const body = omitsPrompt ? request && promptFilterOf(exchange).filterJson(full) : full;
  return [
    `### Request${omitsPrompt ? ", without the prompt" : ""}`,
    codeBlock(curlCommand({ ...sent, body }, api.route), "sh"),
  ];
}
