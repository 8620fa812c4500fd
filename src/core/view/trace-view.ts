import type { Exchange } from "../exchange/exchange";
import { Reparse } from "../exchange/reparse";
import type { Inspection } from "../inspection";
import { findingsOf, type Muted } from "../rules/findings";
import { suggestedParsers } from "../rules/leaks";
import type { Column } from "../util/column";
import { UserError } from "../util/errors";
import { eventRow, matchingEvents, timeline } from "./events";
import { gapsOf } from "./gaps";
import { exchangeRow, overviewOf } from "./overview";
import { requestView } from "./request";
import { stepAt } from "./step";
import type { Subject } from "./subject";
import type {
  EventRow,
  ExchangeRow,
  GapsView,
  Overview,
  Page,
  RequestView,
  Step,
  Target,
  TimelineCell,
  TraceSummary,
} from "./types";

export interface ViewSettings {
  muted: Muted;
}

/** Answers the panel's questions about a trace, at any moment of its loading. */
export class TraceView {
  private reparse: { exchange: Exchange; key: string; value: Reparse } | undefined;
  private matches: { inputs: unknown[]; events: Column } | undefined;

  constructor(
    readonly inspection: Inspection,
    private readonly settings: ViewSettings,
  ) {}

  summary(): TraceSummary {
    const { form, progress, error, skipped, skippedCount, exchanges } = this.inspection;
    const isFaulty = (exchange: Exchange): boolean =>
      this.findings(exchange).some(({ severity }) => severity !== "info");
    const firstOfInterest = progress === undefined ? Math.max(0, exchanges.findIndex(isFaulty)) : 0;
    return {
      form,
      progress,
      error,
      skipped,
      skippedCount,
      exchangeCount: exchanges.length,
      firstOfInterest,
      suggestedParsers: exchanges[0] && suggestedParsers(exchanges[0]),
    };
  }

  exchanges(filter: string, start: number, count: number): Page<ExchangeRow> {
    const matching = this.matchingExchanges(filter);
    return {
      total: matching.length,
      start,
      rows: matching.slice(start, start + count).map((index) => this.exchangeRow(index)),
    };
  }

  /** The row of an exchange under a filter; undefined if it does not match. */
  exchangeRowOf(filter: string, index: number): number | undefined {
    const row = this.matchingExchanges(filter).indexOf(index);
    return row < 0 ? undefined : row;
  }

  async overview(target: Target): Promise<Overview> {
    const subject = await this.subject(target);
    return { ...overviewOf(subject), parserWarnings: target.parsers ? (this.reparse?.value.warnings ?? []) : [] };
  }

  async rows(target: Target, filter: string, start: number, count: number): Promise<Page<EventRow>> {
    const subject = await this.subject(target);
    const matches = this.matching(subject, filter);
    const total = matches?.length ?? subject.answer.event;
    const rows = Array.from({ length: Math.min(count, total - start) }, (_, at) =>
      eventRow(subject, matches?.get(start + at) ?? start + at + 1),
    );
    return { total, start, rows };
  }

  /** The row of an event under a filter, or of the last match before it. */
  async rowOf(target: Target, filter: string, event: number): Promise<number> {
    return Math.max(0, (this.matching(await this.subject(target), filter)?.countUpTo(event) ?? event) - 1);
  }

  /** The event so many matching rows away, stopping at the first and the last. */
  async moved(target: Target, filter: string, event: number, rows: number): Promise<number> {
    const matches = this.matching(await this.subject(target), filter);
    if (!matches?.length) return event;
    const row = rows > 0 ? matches.countUpTo(event) - 1 + rows : matches.countUpTo(event - 1) + rows;
    return matches.get(Math.max(0, Math.min(matches.length - 1, row)));
  }

  async timeline(target: Target, cells: number): Promise<TimelineCell[]> {
    return timeline(await this.subject(target), cells);
  }

  async step(target: Target, event: number, choice?: number): Promise<Step> {
    const subject = await this.subject(target);
    return stepAt(subject, Math.min(event, subject.answer.event), choice);
  }

  /** The last event to have come by some milliseconds after another. */
  eventAfter(target: Target, event: number, ms: number): number {
    const { frames } = this.exchange(target);
    return frames.countAt((frames.time(event) ?? 0) + ms);
  }

  async gaps(target: Target, bars: number): Promise<GapsView> {
    return gapsOf(await this.subject(target), bars);
  }

  request(target: Target): RequestView {
    return requestView(this.exchange(target), []);
  }

  async laneText(target: Target, lane: number): Promise<string> {
    return (await this.subject(target)).answer.lanes[lane]?.text.toString() ?? "";
  }

  exchange(target: Target): Exchange {
    const exchange = this.inspection.exchanges[Number(target.exchange)];
    if (!exchange) throw new UserError("This exchange is no longer in the trace.");
    return exchange;
  }

  private exchangeRow(index: number): ExchangeRow {
    const exchange = this.exchange({ exchange: index });
    return exchangeRow(exchange, index, this.findings(exchange));
  }

  private matchingExchanges(filter: string): number[] {
    const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
    const indexes = [...this.inspection.exchanges.keys()];
    if (words.length === 0) return indexes;
    return indexes.filter((index) => {
      const { api, model, status, finish, prompt, worst, rules } = this.exchangeRow(index);
      const text = [api, model, status, finish, prompt, worst, ...rules].join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
  }

  private findings(exchange: Exchange): Subject["findings"] {
    return findingsOf(exchange, this.settings.muted);
  }

  private async subject(target: Target): Promise<Subject> {
    const exchange = this.exchange(target);
    if (!target.parsers) return { exchange, answer: exchange.answer, findings: this.findings(exchange) };
    const key = JSON.stringify(target.parsers);
    if (this.reparse?.exchange !== exchange || this.reparse.key !== key) {
      this.reparse = { exchange, key, value: new Reparse(exchange, target.parsers) };
    }
    const { answer } = await this.reparse.value.catchUp();
    return { exchange, answer, findings: this.findings(exchange) };
  }

  private matching(subject: Subject, filter: string): Column | undefined {
    if (filter === "") return undefined;
    const inputs = [subject.answer, subject.answer.event, subject.findings.length, filter];
    if (!this.matches?.inputs.every((input, at) => input === inputs[at]))
      this.matches = { inputs, events: matchingEvents(subject, filter) };
    return this.matches.events;
  }
}
