import { CHANGE_WORDS } from "../conversation/words";
import type { Turn } from "../exchange/model";
import { NO_ITEMS } from "../json/values";
import type { Muted } from "../rules/findings";
import { filterMuted } from "../rules/findings";
import { worstOf } from "../rules/rule";
import { runAtOnce, type Steps } from "../util/event-loop";
import { formatNumber, pluralize } from "../util/words";
import { type ExchangeSummary, endsStep } from "./summary";
import type { Tally, TallyRow } from "./tally";
import { countFindings } from "./tally";

/** One exchange as a turn of a run. A figure that the trace does not hold is absent. */
export interface RunRow {
  id: number;
  /** How far it hangs below the main line of its conversation. */
  depth: number;
  /** `8`, `8 (retry)`, or `2.8` for the second of several conversations. */
  turn: string;
  /** What the request added to the history. */
  added: string;
  /** How the request broke the cached prefix, if it did. */
  change?: string;
  /** The calls with their results, or else the start of the content. */
  response: string;
  model: string;
  tokens: ExchangeSummary["tokens"];
  /** In milliseconds. `client` is the time since the previous turn ended. */
  times: { client?: number; firstToken?: number; total?: number };
  /** The finish reason, or what happened in its place. */
  outcome: string;
  hasFailed: boolean;
  /** One entry for each rule, those that stand out first. */
  findings: Pick<TallyRow, "rule" | "severity" | "isCommon">[];
  /** Why it was not checked in full. */
  unchecked: string[];
}

/** A sum over the run, and how many exchanges had the figure. */
export interface Total {
  sum: number;
  count: number;
}

export interface RunTotals {
  exchanges: number;
  conversations: number;
  calls: number;
  unchecked: number;
  prompt?: Total;
  completion?: Total;
  /** `of` is the prompt tokens of those exchanges that report their cache. */
  cached?: Total & { of: number };
  /** Milliseconds in responses, and between a turn and the next. */
  server?: Total;
  client?: Total;
}

/** A trace's exchanges as turns of conversations, at one moment. */
export class Run {
  readonly tally: Tally;
  readonly totals: RunTotals = { exchanges: 0, conversations: 0, calls: 0, unchecked: 0 };
  /** Ids in the order of the rows: each conversation together, with retries, branches and sub-agents under their parent. */
  readonly order: number[] = [];
  private readonly depths: Uint16Array;
  /** For each exchange, the one that carried its conversation furthest. */
  private readonly successors = new Map<number, number>();
  private readonly common: ReadonlySet<string>;

  static create(summaries: readonly ExchangeSummary[], muted?: Muted): Run {
    return runAtOnce(Run.build(summaries, muted));
  }

  static *build(summaries: readonly ExchangeSummary[], muted: Muted = []): Steps<Run> {
    const run = new Run(summaries, muted, yield* countFindings(summaries, muted));
    yield* run.arrange();
    yield* run.addUp();
    return run;
  }

  private constructor(
    readonly summaries: readonly ExchangeSummary[],
    private readonly muted: Muted,
    tally: Tally,
  ) {
    const standsOut = (row: Pick<TallyRow, "severity" | "isCommon">): number =>
      Number(!row.isCommon && row.severity !== "info");
    this.tally = { ...tally, rows: tally.rows.toSorted((a, b) => standsOut(b) - standsOut(a)) };
    this.common = new Set(tally.rows.filter(({ isCommon }) => isCommon).map(({ rule }) => rule));
    this.depths = new Uint16Array(summaries.length);
  }

  /** The exchange that most needs a look, or else the first. */
  get firstOfInterest(): number {
    const [row] = this.tally.rows;
    return row && row.severity !== "info" ? (row.exchanges[0] ?? 0) : 0;
  }

  /** Without the prompt, the row has nothing that users or tools wrote. */
  row(id: number, omitsPrompt = false): RunRow {
    const summary = this.summaries[id] as ExchangeSummary;
    const { turn, tokens, timing, model, api, status = 200, outcome, unchecked } = summary;
    const kind = turn?.change?.kind ?? "same";
    return {
      id,
      depth: this.depths[id] as number,
      turn: turn ? this.labelOf(turn) : "",
      added: describeAdded(summary, omitsPrompt),
      change: kind === "same" || kind === "appended" ? undefined : CHANGE_WORDS[kind][0],
      response: this.describeResponse(summary, omitsPrompt),
      model: model || api,
      tokens,
      times: { client: turn?.previous?.idle, firstToken: timing?.firstToken, total: timing?.total },
      outcome: describeOutcome(summary),
      hasFailed: status >= 300 || outcome === "failed",
      findings: this.findingsOf(id),
      unchecked: unchecked.map(({ why }) => why),
    };
  }

  findingsOf(id: number): RunRow["findings"] {
    const findings = filterMuted((this.summaries[id] as ExchangeSummary).findings, this.muted);
    const ranks = (rule: string): number => this.tally.rows.findIndex((row) => row.rule === rule);
    return [...new Set(findings.map(({ rule }) => rule.id))]
      .sort((a, b) => ranks(a) - ranks(b))
      .map((rule) => ({
        rule,
        severity: worstOf(findings.filter((each) => each.rule.id === rule))?.severity ?? "info",
        isCommon: this.common.has(rule),
      }));
  }

  /** In one pass, because the summaries of a long run do not fit in the processor's cache. */
  private *addUp(): Steps<void> {
    const { totals } = this;
    totals.exchanges = this.summaries.length;
    let cached: Total | undefined;
    let cachedOf = 0;
    for (const { id, callCount, unchecked, tokens, timing, turn } of this.summaries) {
      if (endsStep(id)) yield;
      totals.calls += callCount;
      if (unchecked.length > 0) totals.unchecked++;
      totals.prompt = addTo(totals.prompt, tokens.prompt);
      totals.completion = addTo(totals.completion, tokens.completion);
      totals.server = addTo(totals.server, timing?.total);
      // A retry's wait includes the attempt before it.
      if (!turn?.relation) totals.client = addTo(totals.client, turn?.previous?.idle);
      if (!tokens.prompt || tokens.cached === undefined) continue;
      cached = addTo(cached, tokens.cached);
      cachedOf += tokens.prompt;
    }
    totals.cached = cached && { ...cached, of: cachedOf };
  }

  labelOf({ conversation, number, relation }: Turn): string {
    const label = this.totals.conversations > 1 ? `${conversation}.${number}` : `${number}`;
    return relation ? `${label} (${relation})` : label;
  }

  /** A parent always comes before its children, so one pass backwards finds the longest line from each. */
  private *arrange(): Steps<void> {
    const { summaries, successors, depths, order } = this;
    const lengths = new Uint32Array(summaries.length);
    const children = new Map<number | undefined, number[]>();
    for (let id = summaries.length - 1; id >= 0; id--) {
      if (endsStep(id)) yield;
      const { parent, conversation = 0 } = summaries[id]?.turn ?? {};
      if (conversation > this.totals.conversations) this.totals.conversations = conversation;
      if (!children.get(parent)?.push(id)) children.set(parent, [id]);
      if (parent === undefined || summaries[parent]?.turn?.conversation !== conversation) continue;
      if ((lengths[id] as number) < (lengths[parent] as number)) continue;
      lengths[parent] = (lengths[id] as number) + 1;
      successors.set(parent, id);
    }
    // Children are listed latest first, so the stack gives them earliest first.
    const stack = children.get(undefined) ?? [];
    for (let id = stack.pop(); id !== undefined; id = stack.pop()) {
      if (endsStep(order.push(id))) yield;
      const successor = successors.get(id);
      if (successor !== undefined) stack.push(successor);
      for (const child of children.get(id) ?? NO_ITEMS) {
        depths[child] = (depths[id] as number) + (child === successor ? 0 : 1);
        if (child !== successor) stack.push(child);
      }
    }
  }

  private describeResponse({ id, calls, callCount, content }: ExchangeSummary, omitsPrompt: boolean): string {
    const results = (!omitsPrompt && this.summaries[this.successors.get(id) ?? -1]?.turn?.results) || [];
    const listed = calls.map((call, position) => {
      const result = results[position];
      return `${call.name}(${call.arguments})${result === undefined ? "" : ` → ${result || "(empty)"}`}`;
    });
    if (callCount > calls.length) listed.push(`and ${formatNumber(callCount - calls.length)} more`);
    return toOneLine(listed.join(", ") || content);
  }
}

function addTo(total: Total | undefined, value: number | undefined): Total | undefined {
  return value === undefined ? total : { sum: (total?.sum ?? 0) + value, count: (total?.count ?? 0) + 1 };
}

function describeAdded({ turn, prompt }: ExchangeSummary, omitsPrompt: boolean): string {
  const { question = turn ? "" : prompt, resultCount = 0 } = turn ?? {};
  const results = resultCount > 0 && pluralize(resultCount, "result");
  return toOneLine([results, question && (omitsPrompt ? "user message" : question)].filter(Boolean).join(", "));
}

export function describeOutcome({ status = 200, outcome, cancellation, finish }: ExchangeSummary): string {
  if (status >= 300) return `HTTP ${status}`;
  if (cancellation) return "cancelled";
  return outcome === "failed" ? "failed" : finish || (outcome ? "" : "running");
}

function toOneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
