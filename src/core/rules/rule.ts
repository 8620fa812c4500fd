import type { Culprit, RuleInfo, Severity } from "../apis/adapter";
import { SEVERITIES } from "../apis/adapter";
import type { Call, CallFlaw, Choice, Exchange, ExchangeFlaw, Flaw } from "../exchange/model";
import type { DeltaTrack } from "../exchange/track";
import type { Loss } from "../trace/types";
import { quoted } from "../util/words";

export const CULPRIT_WORDS: Readonly<Record<Culprit, string>> = {
  model: "likely the model",
  server: "likely the server or a gateway",
  request: "likely the request",
  client: "likely the client's code",
  unknown: "the trace cannot tell who is at fault",
};

/** Characters of a text or of a call's arguments. */
export interface TrackSpan {
  track: DeltaTrack;
  start: number;
  end: number;
}

/** What a rule saw. Its declaration supplies the rest of the finding. */
export interface Report {
  /** From 1; 0 for the request. */
  event: number;
  message: string;
  choice?: number;
  call?: number;
  span?: TrackSpan;
  /** The member of the frame that shows it, where no span of text does. */
  member?: string;
  /** For an error message that stands for another rule's fault. */
  ruleId?: string;
  severity?: Severity;
  culprit?: Culprit;
  /** Takes the place of the rule's own advice, where the evidence allows a more exact one. */
  advice?: string;
}

export interface Rule extends RuleInfo {
  /** It stays silent on a trace that has lost any of these. */
  needs?: readonly Loss[];

  /**
   * Runs whenever findings are wanted, on a live stream too. It must look only at what the exchange
   * has indexed, or scan text where it last left off, until the exchange has ended.
   */
  check(exchange: Exchange): Reports;
}

export type Reports = Report | readonly Report[] | undefined;

export interface Finding extends Report {
  rule: Rule;
  severity: Severity;
  culprit: Culprit;
  advice: string;
}

const NO_REPORTS: readonly Report[] = [];

export function listOf(reports: Reports): readonly Report[] {
  return reports === undefined ? NO_REPORTS : "event" in reports ? [reports] : reports;
}

// These run for every rule and exchange, so they allocate nothing until there is a report.

export function eachChoice(check: (choice: Choice, exchange: Exchange) => Reports): Rule["check"] {
  return (exchange) => {
    let reports: Report[] | undefined;
    for (const choice of exchange.output.choices) {
      for (const report of listOf(check(choice, exchange))) {
        reports ??= [];
        reports.push({ choice: choice.index, ...report });
      }
    }
    return reports;
  };
}

export function eachCall(check: (call: Call, choice: Choice, exchange: Exchange) => Reports): Rule["check"] {
  return eachChoice((choice, exchange) => {
    let reports: Report[] | undefined;
    for (const call of choice.calls) {
      for (const report of listOf(check(call, choice, exchange))) {
        reports ??= [];
        reports.push({ call: call.position, ...report });
      }
    }
    return reports;
  });
}

/** A report at the event that brought the first of some characters. */
export function atText(track: DeltaTrack, start: number, end: number, message: string): Report {
  return { event: track.eventHolding(start), message, span: { track, start, end } };
}

/** Where a choice's output is known to be over. */
export function finishEvent(choice: Choice, exchange: Exchange): number {
  return choice.firstFinish?.event ?? exchange.frames.count;
}

/** A check that reports the first sighting of a flaw of the whole exchange. */
export function onFlaw(kind: ExchangeFlaw, message: (flaw: Flaw, exchange: Exchange) => string): Rule["check"] {
  return (exchange) => {
    const flaw = exchange.flaws.get(kind);
    return flaw && { event: flaw.event, message: message(flaw, exchange) };
  };
}

export function onCallFlaw(kind: CallFlaw, message: (flaw: Flaw, call: Call) => string): Rule["check"] {
  return eachCall((call) => {
    const flaw = call.flaws.get(kind);
    return flaw && { event: flaw.event, message: message(flaw, call) };
  });
}

/** `call 0 ("get_weather")` */
export function nameOf({ position, name }: Call): string {
  return name === "" ? `call ${position}` : `call ${position} (${quoted(name)})`;
}

/** 0 for the worst. */
export function rankOf(severity: Severity): number {
  return SEVERITIES.indexOf(severity);
}

/** The first of the most severe. */
export function worstOf<Item extends { severity: Severity }>(items: readonly Item[]): Item | undefined {
  return items.reduce<Item | undefined>(
    (worst, item) => (worst && rankOf(worst.severity) <= rankOf(item.severity) ? worst : item),
    undefined,
  );
}
