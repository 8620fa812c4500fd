import type { Exchange, Output } from "../exchange/model";
import { Reparse } from "../exchange/reparse";
import type { Inspection } from "../inspection";
import type { Formats } from "../parsers";
import type { ParserChoice } from "../parsers/types";
import { targetOfTools } from "../rules/families/tool-schemas";
import { findingsOf, type Muted } from "../rules/findings";
import { suggestedParsers } from "../rules/leaks";
import type { SchemaTarget } from "../schema/targets";
import type { RunRow } from "../store/run";
import type { Column } from "../util/column";
import { describeError } from "../util/errors";
import { memoize } from "../util/memo";
import type { ChangesView } from "./changes";
import { changesOf } from "./changes";
import type { ViewContext } from "./context";
import type { MessageView } from "./conversation";
import { conversationOf } from "./conversation";
import { buildEventRow, findMatchingEvents, timeline } from "./events";
import { gapsOf } from "./gaps";
import { type LabRun, runLab } from "./lab";
import { overviewOf } from "./overview";
import {
  type PromptPage,
  type PromptPartRow,
  type PromptSummary,
  promptPage,
  promptParts,
  promptSummary,
} from "./prompt";
import { buildRequestView, lintedTools } from "./request";
import type { RunView } from "./run";
import { RunIndex } from "./run";
import type { StepOptions } from "./step";
import { stepAt } from "./step";
import type { RankedToken } from "./tokens";
import { rankedTokens } from "./tokens";
import type {
  EventRow,
  GapsView,
  LabInput,
  LabResult,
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
  schemaTarget: SchemaTarget;
  formats?: Formats;
}

const reparseOf = memoize(
  ({ tools, formats, prompts }: Exchange, parsers: ParserChoice) => [tools, formats, prompts, JSON.stringify(parsers)],
  (exchange, parsers) => new Reparse(exchange, parsers),
);

const matchesIn = memoize(
  ({ event }: Output, { findings }: ViewContext, filter: string) => [event, findings.length, filter],
  (_, context, filter) => findMatchingEvents(context, filter),
);

/** Answers the panel's questions about a trace, at any moment of its loading. */
export class TraceView {
  private readonly labRun = memoize(
    (_: Inspection, input: LabInput, exchange?: Exchange) => [
      JSON.stringify(input),
      exchange?.tools,
      input.text ?? exchange?.frames.count,
    ],
    (_, input, exchange) => runLab(input, exchange, this.settings.formats),
  );
  /** The stream that the parser lab last made. */
  labOutput: LabRun | undefined;
  private readonly runIndex: RunIndex;

  constructor(
    readonly inspection: Inspection,
    private readonly settings: ViewSettings,
  ) {
    this.runIndex = new RunIndex(inspection, settings.muted);
  }

  async summary(): Promise<TraceSummary> {
    const { form, progress, failure: error, skipped, skippedCount, store } = this.inspection;
    const first = store.peek(0);
    const exchangeCount = store.count;
    const run = progress === undefined && exchangeCount > 1 ? await this.runIndex.getRun() : undefined;
    return {
      form,
      progress,
      error,
      skipped,
      skippedCount,
      exchangeCount,
      firstOfInterest: run?.firstOfInterest ?? 0,
      suggestedParsers: first && suggestedParsers(first, exchangeCount === 1 && first.api.rawText),
    };
  }

  run(): Promise<RunView> {
    return this.runIndex.view();
  }

  exchanges(filter: string, start: number, count: number): Promise<Page<RunRow>> {
    this.inspection.onRows?.();
    return this.runIndex.page(filter, start, count);
  }

  exchangeRowOf(filter: string, index: number): Promise<number | undefined> {
    return this.runIndex.rowOf(filter, index);
  }

  async conversation(target: Target, start: number, count: number): Promise<Page<MessageView>> {
    return conversationOf(await this.exchange(target), start, count);
  }

  /** Null for a request that continues none. */
  async changes(target: Target): Promise<ChangesView | null> {
    const { request, turn } = await this.exchange(target);
    if (!request || turn?.parent === undefined) return null;
    const parent = await this.inspection.store.get(turn.parent);
    return parent.request ? changesOf(parent.request, request, turn) : null;
  }

  async overview(target: Target): Promise<Overview> {
    return overviewOf(await this.context(target));
  }

  async rows(target: Target, filter: string, start: number, count: number): Promise<Page<EventRow>> {
    const context = await this.context(target);
    const matches = this.matching(context, filter);
    this.inspection.onRows?.();
    const total = matches?.length ?? context.output.event;
    const rows = Array.from({ length: Math.min(count, total - start) }, (_, at) =>
      buildEventRow(context, matches?.get(start + at) ?? start + at + 1),
    );
    return { total, start, rows };
  }

  /** The row of an event under a filter, or of the last match before it. */
  async rowOf(target: Target, filter: string, event: number): Promise<number> {
    return Math.max(0, (this.matching(await this.context(target), filter)?.countUpTo(event) ?? event) - 1);
  }

  /** The event so many matching rows away, stopping at the first and the last. */
  async moveBy(target: Target, filter: string, event: number, rows: number): Promise<number> {
    const matches = this.matching(await this.context(target), filter);
    if (!matches?.length) return event;
    const row = rows > 0 ? matches.countUpTo(event) - 1 + rows : matches.countUpTo(event - 1) + rows;
    return matches.get(Math.max(0, Math.min(matches.length - 1, row)));
  }

  async timeline(target: Target, cells: number, choice?: number): Promise<TimelineCell[]> {
    return timeline(await this.context(target), cells, choice);
  }

  async step(target: Target, event: number, choice?: number, options?: StepOptions): Promise<Step> {
    const context = await this.context(target);
    return stepAt(context, Math.min(event, context.output.event), choice, options);
  }

  async rankedTokens(
    target: Target,
    choice: number | undefined,
    start: number,
    count: number,
  ): Promise<Page<RankedToken>> {
    return rankedTokens(await this.context(target), choice, start, count);
  }

  async prompt(target: Target): Promise<PromptSummary | null> {
    return promptSummary(await this.exchange(target), this.settings.muted);
  }

  async promptParts(target: Target, start: number, count: number): Promise<Page<PromptPartRow>> {
    return promptParts(await this.exchange(target), start, count);
  }

  async promptPage(target: Target, offset: number, showsTokens: boolean): Promise<PromptPage> {
    return promptPage(await this.exchange(target), offset, showsTokens);
  }

  /** The last event to have come by some milliseconds after another. */
  async eventAfter(target: Target, event: number, ms: number): Promise<number> {
    const { frames } = await this.exchange(target);
    return frames.countAt((frames.time(event) ?? 0) + ms);
  }

  async gaps(target: Target, bars: number): Promise<GapsView> {
    return gapsOf(await this.context(target), bars);
  }

  async request(target: Target, withBody = true): Promise<RequestView> {
    const exchange = await this.exchange(target);
    const chosen = this.settings.schemaTarget;
    const schemaTarget = chosen === "generic" ? (targetOfTools(exchange)?.target ?? chosen) : chosen;
    return { ...buildRequestView(exchange, withBody), tools: lintedTools(exchange, schemaTarget), schemaTarget };
  }

  /** A message in place of the result where the text cannot be parsed as asked. */
  async lab(input: LabInput): Promise<LabResult | string> {
    try {
      const exchange = this.inspection.store.count > 0 ? await this.inspection.store.get(input.exchange) : undefined;
      this.labOutput = await this.labRun(this.inspection, input, exchange);
      return this.labOutput.result;
    } catch (error) {
      return describeError(error);
    }
  }

  async trackText(target: Target, track: number): Promise<string> {
    return (await this.context(target)).output.tracks[track]?.text.toString() ?? "";
  }

  async exchange({ exchange }: Target): Promise<Exchange> {
    return exchange === "lab"
      ? (this.labOutput?.inspection ?? this.inspection).store.get(0)
      : this.inspection.store.get(exchange);
  }

  private async context(target: Target): Promise<ViewContext> {
    const exchange = await this.exchange(target);
    const reparse = target.parsers && (await reparseOf(exchange, target.parsers).catchUp());
    return {
      exchange,
      output: (reparse ?? exchange).output,
      findings: findingsOf(exchange, this.settings.muted),
      parserWarnings: reparse?.warnings ?? [],
    };
  }

  private matching(context: ViewContext, filter: string): Column | undefined {
    return filter === "" ? undefined : matchesIn(context.output, context, filter);
  }
}
