import type { ClientOutcome, ClientReport } from "../core/diagnose/clients/outcomes";
import type { Excerpt, Row } from "../core/diagnose/compare/rows";
import { textIn } from "../core/exchange/choice";
import type { Choice, Exchange } from "../core/exchange/model";
import { timingOf } from "../core/exchange/timing";
import type { Inspection } from "../core/inspection";
import { describeUnchecked, reportedFindings } from "../core/report/findings";
import type { Extras as JsonExtras } from "../core/report/json";
import { escapeControlChars } from "../core/report/markup";
import { targetOfTools } from "../core/rules/families/tool-schemas";
import { recoveredCalls } from "../core/rules/recovery";
import { CULPRIT_WORDS, type Finding } from "../core/rules/rule";
import { describeCancellation, describeLonePart, uncheckedOf } from "../core/rules/unchecked";
import { judgeFinish, type Verdict } from "../core/rules/verdict";
import type { Tally } from "../core/store/tally";
import { formatDuration, pluralize, quoted } from "../core/util/words";
import { paint, SEVERITY_STYLES, type Style } from "./terminal";

const STYLES: Readonly<Record<Row["status"], Style>> = {
  same: "green",
  equivalent: "green",
  different: "red",
  unknown: "gray",
};

/** Formats one line for each row, plus a line for each side if the two sides differ. */
export function rowLines(rows: readonly Row[], nameA: string, nameB: string): string[] {
  return rows.map(({ status, label, a, b }) => {
    const sides = status === "same" || status === "equivalent" ? [] : [sideLine(nameA, a), sideLine(nameB, b)];
    const heading = sides.length > 0 ? label : `${label}: ${quoted(a.text)}`;
    return formatLabelled(STYLES[status], status, [heading, ...sides].join("\n"));
  });
}

function sideLine(name: string, { before, text, event }: Excerpt): string {
  const place = event === undefined ? "" : `, event ${event}`;
  return `${name}${place}: ${before && `${quoted(before)} then `}${text === "" ? "nothing" : quoted(text)}`;
}

export type TextExtras = JsonExtras & { clients?: ClientReport };

const LABEL_WIDTH = 11;
const VERDICT_STYLES: Readonly<Record<Verdict["status"], Style>> = {
  right: "green",
  wrong: "red",
  unclear: "gray",
  pending: "gray",
};
const CLIENT_STYLES: Readonly<Record<ClientOutcome["status"], Style>> = {
  intact: "green",
  differs: "red",
  error: "red",
  hangs: "red",
};

/** Formats a label and its text. Continuation lines are indented, so that they cannot imitate a line of the report. */
export function formatLabelled(style: Style, label: string, text: string): string {
  return `  ${paint(style, label.padEnd(LABEL_WIDTH - 1))} ${escapeControlChars(text.trimEnd()).replaceAll("\n", `\n  ${" ".repeat(LABEL_WIDTH)}`)}`;
}

export function exchangeReport(exchange: Exchange, extras: TextExtras): string {
  return [paint("gray", summary(exchange)), ...exchangeLines(exchange, extras), ""].join("\n");
}

/** The lines that follow the last exchange: the tally and the skipped entries. */
export function closingLines({ skipped, skippedCount }: Inspection, tally: Tally | undefined): string[] {
  const skips = skipped.map(({ line, reason, isUnread }) =>
    formatLabelled(
      isUnread ? "red" : "yellow",
      isUnread ? "not read" : "skipped",
      line > 0 ? `line ${line}: ${reason}` : reason,
    ),
  );
  if (skippedCount > skipped.length)
    skips.push(formatLabelled("yellow", "skipped", `${skippedCount - skipped.length} more`));
  return [...(tally ? tallyLines(tally) : []), ...skips];
}

function summary(exchange: Exchange): string {
  const { api, stream, model, response, frames, lastUsage } = exchange;
  const { firstToken, tokensPerSecond } = timingOf(exchange) ?? {};
  return [
    describeLonePart(exchange) ?? `${api.id}, ${stream ? pluralize(frames.count, "event") : "non-streaming"}`,
    model,
    response && `HTTP ${response.status}`,
    lastUsage && `${lastUsage.prompt ?? "?"} + ${lastUsage.completion ?? "?"} tokens`,
    firstToken !== undefined && `first token ${formatDuration(firstToken)}`,
    tokensPerSecond !== undefined && `${tokensPerSecond.toFixed(0)} tok/s`,
    describeCancellation(exchange) && "cancelled",
  ]
    .filter(Boolean)
    .join(" · ");
}

function exchangeLines(exchange: Exchange, { parsed, clients, ...options }: TextExtras): string[] {
  const { choices } = exchange.output;
  const lines = choices.flatMap((choice) =>
    choiceLines(choice, exchange, choices.length > 1 ? `choice ${choice.index}` : ""),
  );
  for (const choice of parsed ?? []) {
    lines.push(...choiceLines(choice, exchange, `our parse${choices.length > 1 ? ` of choice ${choice.index}` : ""}`));
  }
  const target = targetOfTools(exchange);
  if (target) lines.push(formatLabelled("gray", "tools", `Checked for ${target.target}. ${target.reason ?? ""}`));
  const results = [
    ...reportedFindings(exchange, options).flatMap(findingLines),
    ...uncheckedOf(exchange).map((item) =>
      formatLabelled(item.isUnread ? "red" : "yellow", "unchecked", describeUnchecked(item)),
    ),
  ];
  return [
    ...lines,
    ...(results.length > 0 ? results : [paint("green", "  No findings.")]),
    ...(clients ? clientLines(clients) : []),
  ];
}

function clientLines({ outcomes, notes }: ClientReport): string[] {
  return [
    ...outcomes.map(({ client, version, provider, call, status, summary }) =>
      formatLabelled(
        CLIENT_STYLES[status],
        "client",
        `${client} ${version}${provider ? ` with ${provider}` : ""}, ${call}\n${summary}`,
      ),
    ),
    ...notes.map((note) => formatLabelled("gray", "clients", note)),
  ];
}

function tallyLines({ summary, total, rows }: Tally): string[] {
  return [
    paint("bold", summary),
    ...rows.map((row) =>
      formatLabelled(SEVERITY_STYLES[row.severity], `${row.count} of ${total}`, `${row.rule}: ${row.summary}`),
    ),
  ];
}

function choiceLines(choice: Choice, exchange: Exchange, heading: string): string[] {
  const { reasoning, content, refusal, calls } = choice;
  const [transcript, wholeText] = [textIn(choice, "transcript"), textIn(choice, "recovered")];
  const verdict = judgeFinish(choice, exchange);
  const isWire = exchange.output.findChoice(choice.index) === choice;
  const recovered = ((isWire && recoveredCalls(choice, exchange)) || []).filter(({ how }) => how !== "");
  return [
    heading && `  ${paint("underline", heading)}`,
    reasoning && formatLabelled("magenta", "reasoning", reasoning.text.toString()),
    content && formatLabelled("blue", "content", content.text.toString()),
    refusal && formatLabelled("red", "refusal", refusal.text.toString()),
    transcript && formatLabelled("blue", "transcript", transcript),
    wholeText &&
      formatLabelled("green", "recovered", `${wholeText}\n(from the finished items, as the stream was resumed)`),
    ...calls.map(({ position, name, args }) => formatLabelled("yellow", `call ${position}`, `${name} ${args.text}`)),
    ...recovered.map((call) => formatLabelled("green", "recovered", `${call.name} ${call.arguments}\n(${call.how})`)),
    formatLabelled(VERDICT_STYLES[verdict.status], "finish", verdict.explanation),
  ].filter((line): line is string => Boolean(line));
}

function findingLines({ rule, severity, event, message, culprit, advice }: Finding): string[] {
  const place = event > 0 ? `event ${event}` : "the request";
  return [
    formatLabelled(
      SEVERITY_STYLES[severity],
      severity,
      `${rule.id} at ${place}, ${CULPRIT_WORDS[culprit]}\n${message}`,
    ),
    ...advice.split("\n").map((line) => `  ${" ".repeat(LABEL_WIDTH)}${paint("gray", line)}`),
  ];
}
