import type { Exchange } from "../exchange/exchange";
import { findingsOf, type Muted } from "../rules/findings";
import { recoveredCalls } from "../rules/recovery";
import { CULPRIT_WORDS, type Finding } from "../rules/rule";
import { judgeFinish } from "../rules/verdict";
import { API_PATHS } from "../shapes/apis";
import { headerValue } from "../trace/headers";
import { clipped, counted } from "../util/words";
import { curlCommand } from "./curl";
import { fenced, inlineCode } from "./markup";
import { publishable } from "./privacy";

const FRAME_BYTES = 1500;
const FINDINGS_WITH_FRAMES = 20;
const LISTED_CHOICES = 16;

export interface MarkdownOptions {
  muted?: Muted;
  omitsPrompt?: boolean;
}

/** A bug report for an issue tracker. */
export async function markdownReport(
  title: string,
  exchange: Exchange,
  { muted, omitsPrompt = false }: MarkdownOptions,
): Promise<string> {
  const findings = findingsOf(exchange, muted);
  const sections = [
    `## ${inlineCode(title)}: ${findings.length > 0 ? counted(findings.length, "finding") : "no findings"}`,
    factsOf(exchange),
  ];
  for (const [at, finding] of findings.entries()) {
    sections.push(...findingSections(finding));
    if (at < FINDINGS_WITH_FRAMES && finding.event > 0) sections.push(await framesFor(finding, exchange, omitsPrompt));
  }
  sections.push(...endingSections(exchange), ...requestSections(exchange, omitsPrompt));
  return `${sections.join("\n\n")}\n`;
}

function factsOf({ dialect, stream, frames, model, request, response, lastUsage }: Exchange): string {
  const server = headerValue(response?.headers ?? [], "server");
  const facts = [
    `API: ${API_PATHS[dialect.api]}, ${stream ? `streamed in ${counted(frames.count, "event")}` : "unary"}`,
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
    fenced(`${message}\n\nWhat to do: ${advice}`),
  ];
}

/** The finding's own frame, and those that it only makes sense beside. */
async function framesFor(
  { event, choice, call, rule }: Finding,
  exchange: Exchange,
  omitsPrompt: boolean,
): Promise<string> {
  const owner = exchange.answer.findChoice(choice ?? -1);
  const related = [
    owner?.calls[call ?? -1]?.event,
    ...(rule.id.startsWith("finish/") ? [owner?.firstFinish?.event, exchange.lastUsage?.event] : []),
  ];
  const events = [...new Set([event - 1, event, ...related])]
    .filter((each): each is number => each !== undefined && each > 0)
    .sort((a, b) => a - b);
  const frames = await Promise.all(
    events.map(async (each) => {
      const text = (await exchange.frames.bytes(each, FRAME_BYTES)).toString().replace(/\r\n?/g, "\n");
      const isClipped = exchange.frames.position(each).length > FRAME_BYTES;
      const start = Math.max(0, text.indexOf("{"));
      return `: event ${each}\n${text.slice(0, start)}${publishable(text.slice(start), omitsPrompt)}${isClipped ? "…" : ""}`;
    }),
  );
  return fenced(frames.join("\n\n"));
}

function endingSections(exchange: Exchange): string[] {
  const { choices } = exchange.answer;
  const lines = choices.slice(0, LISTED_CHOICES).flatMap((choice) => {
    const label = choices.length > 1 ? `Choice ${choice.index}: ` : "";
    const recovered = (recoveredCalls(choice, exchange) ?? []).filter(({ how }) => how !== "");
    return [
      label + judgeFinish(choice, exchange).explanation,
      ...recovered.map((call) => `${label}Recovered (${call.how}): ${call.name} ${clipped(call.arguments, 500)}`),
    ];
  });
  return lines.length > 0 ? ["### How it ended", fenced(lines.join("\n"))] : [];
}

function requestSections({ sent, request, dialect }: Exchange, omitsPrompt: boolean): string[] {
  if (sent?.body === undefined) return [];
  // Only in JSON can the prompt be told from the rest.
  const body = request
    ? publishable(sent.body.trim().replaceAll("\r", ""), omitsPrompt)
    : omitsPrompt
      ? undefined
      : sent.body;
  return [
    `### Request${omitsPrompt ? ", without the prompt" : ""}`,
    fenced(curlCommand({ ...sent, body }, API_PATHS[dialect.api]), "sh"),
  ];
}
