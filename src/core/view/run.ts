import type { Inspection } from "../inspection";
import { describeNoFindings, describeTotals } from "../report/run";
import type { Muted } from "../rules/findings";
import { CULPRIT_WORDS } from "../rules/rule";
import type { RunRow } from "../store/run";
import { Run } from "../store/run";
import type { ExchangeSummary } from "../store/summary";
import type { Tally } from "../store/tally";
import { mapInSteps, runInSteps } from "../util/event-loop";
import { memoize } from "../util/memo";
import type { Page } from "./types";

/** A longer run shows the most telling turn of each stretch. */
const CHART_COLUMNS = 160;
/** While a file loads, the run is arranged again only when it has grown by this share. */
const REBUILD_GROWTH = 1.1;
const ROWS_PER_STEP = 100;

export interface RunView {
  /** The totals, in words. */
  facts: string[];
  tally: Tally;
  /** What to say where no rule has a finding. */
  nothing: string;
  /** The first finding of the rule that most needs a look. */
  worst?: { exchange: number; message: string; blame: string; advice: string };
  /** How many turns each column of the charts stands for. */
  stride: number;
  tokens: ({ id: number } & RunRow["tokens"])[];
  times: ({ id: number } & RunRow["times"])[];
  /** About how many characters the longest label of a turn has. It is 0 where no request is a conversation. */
  turnLength: number;
  /** The exchanges are not all of one model. */
  hasModels: boolean;
}

/** A trace's exchanges as a searchable run, at any moment of its loading or recording. */
export class RunIndex {
  private latest: { run: Promise<Run>; count: number; revision: number } | undefined;

  constructor(
    private readonly inspection: Inspection,
    private readonly muted: Muted,
  ) {}

  getRun(): Promise<Run> {
    const { store, progress } = this.inspection;
    const { run, count: built = 0, revision } = this.latest ?? {};
    const isRecent = progress !== undefined && store.count >= built && store.count < built * REBUILD_GROWTH;
    if (run && (revision === store.revision || isRecent)) return run;
    this.latest = {
      run: runInSteps(Run.build(store.summaries(), this.muted)),
      count: store.count,
      revision: store.revision,
    };
    return this.latest.run;
  }

  async view(): Promise<RunView> {
    return viewOf(await this.getRun());
  }

  async page(filter: string, start: number, count: number): Promise<Page<RunRow>> {
    const run = await this.getRun();
    const ids = await matchesOf(run, filter);
    const rows = await mapInSteps(ids.slice(start, start + count), ROWS_PER_STEP, (id) => run.row(id));
    return { total: ids.length, start, rows };
  }

  /** Undefined for an exchange that does not match. */
  async rowOf(filter: string, id: number): Promise<number | undefined> {
    const row = (await matchesOf(await this.getRun(), filter)).indexOf(id);
    return row < 0 ? undefined : row;
  }
}

const matchesOf = memoize(
  (_: Run, filter: string) => [filter],
  async (run, filter): Promise<readonly number[]> => {
    const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length === 0) return run.order;
    const matches = await mapInSteps(run.order, ROWS_PER_STEP, (id) => {
      const { turn, added, change, response, model, outcome, findings } = run.row(id);
      const { api, status, prompt } = run.summaries[id] as ExchangeSummary;
      const rules = findings.map(({ rule, severity }) => `${rule} ${severity}`);
      const text = [turn, added, change, response, model, outcome, api, status, prompt, ...rules]
        .join(" ")
        .toLowerCase();
      return words.every((word) => text.includes(word));
    });
    return run.order.filter((_, at) => matches[at]);
  },
);

const viewOf = memoize(
  () => [],
  async (run: Run): Promise<RunView> => {
    const { summaries, order, tally, totals } = run;
    const stride = Math.ceil(order.length / CHART_COLUMNS);
    const starts = Array.from({ length: Math.ceil(order.length / stride) }, (_, column) => column * stride);
    const columns = await mapInSteps(starts, 1, (start) => summarizeStretch(run, order.slice(start, start + stride)));
    const [top] = tally.rows;
    const exchange = run.firstOfInterest;
    const finding = summaries[exchange]?.findings.find(({ rule }) => rule.id === top?.rule && top.severity !== "info");
    return {
      facts: describeTotals(totals),
      tally,
      nothing: describeNoFindings(totals),
      worst: finding && {
        exchange,
        message: finding.message,
        blame: CULPRIT_WORDS[finding.culprit],
        advice: finding.advice,
      },
      stride,
      tokens: totals.prompt ? columns.map(({ tokens }) => tokens) : [],
      times: totals.server ? columns.map(({ times }) => times) : [],
      turnLength: Math.max(0, ...columns.map(({ turnLength }) => turnLength)),
      hasModels: columns.some(({ hasModels }) => hasModels),
    };
  },
);

interface ChartColumn extends Pick<RunView, "turnLength" | "hasModels"> {
  tokens: RunView["tokens"][number];
  times: RunView["times"][number];
}

const countUncached = ({ tokens }: ExchangeSummary): number => (tokens.prompt ?? 0) - (tokens.cached ?? 0);
const measureWait = ({ timing, turn }: ExchangeSummary): number => (timing?.total ?? 0) + (turn?.previous?.idle ?? 0);

/** One column of the charts shows the turn that computed the most tokens again, and the slowest. */
function summarizeStretch(run: Run, ids: readonly number[]): ChartColumn {
  const stretch = ids.map((id) => run.summaries[id] as ExchangeSummary);
  const pick = (weigh: (summary: ExchangeSummary) => number): RunRow =>
    run.row(stretch.reduce((most, each) => (weigh(each) > weigh(most) ? each : most)).id);
  const [costliest, slowest] = [pick(countUncached), pick(measureWait)];
  return {
    tokens: { id: costliest.id, ...costliest.tokens },
    times: { id: slowest.id, ...slowest.times },
    turnLength: stretch.reduce((most, { turn }) => Math.max(most, turn ? run.labelOf(turn).length : 0), 0),
    hasModels: stretch.some(({ model }) => model !== run.summaries[0]?.model),
  };
}
