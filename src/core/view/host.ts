import type { ClientReport } from "../diagnose/clients/outcomes";
import type { Comparison } from "../diagnose/compare/compare";
import type { Progress } from "../diagnose/connection";
import type { PROBE_PLAN } from "../diagnose/probe/plan";
import type { CheckResult, ProbeReport } from "../diagnose/probe/probe";
import type { RawOutput } from "../diagnose/raw/raw";
import type { Tally } from "../store/tally";
import type { TraceView } from "./trace-view";
import type { Target } from "./types";

/** The questions of `TraceView` that the panel may ask. */
const QUERIES = [
  "summary",
  "run",
  "conversation",
  "changes",
  "exchanges",
  "exchangeRowOf",
  "overview",
  "rows",
  "rowOf",
  "moveBy",
  "timeline",
  "step",
  "eventAfter",
  "gaps",
  "request",
  "lab",
  "rankedTokens",
  "prompt",
  "promptParts",
  "promptPage",
] as const;

/** The diagnosis that a trace's exchanges were sent for. */
export type DiagnosticRun =
  | { kind: "probe"; plan: typeof PROBE_PLAN; results: CheckResult[]; report?: ProbeReport }
  | { kind: "repeat"; tally?: Tally }
  | { kind: "streaming" };

/** `exchange` is given for a side that lies in the panel's own trace. */
export type ComparisonView = { comparison: Comparison } & Record<"a" | "b", { name: string; exchange?: number }>;

/** What the editor knows of the document behind a panel. */
export interface DocumentInfo {
  /** A request is in flight, or a file is loading. */
  canCancel: boolean;
  /** It is a live exchange, which the user has not given a file yet. */
  canSave: boolean;
  hasFile: boolean;
  /** It is only the parser lab, with no trace. */
  isLab: boolean;
  /** Set while it is being recorded. */
  waiting?: string;
  diagnosticRun?: DiagnosticRun;
  progress?: Progress;
  /** A place that the editor wants shown. Each request to show one has a new id. */
  reveal?: { id: number; exchange: number; event: number };
  parsers: { reasoning: string[]; tool: string[] };
}

/** What the panel may have the editor do. */
export interface TraceActions {
  info(): DocumentInfo;
  cancel(): void;
  save(): Promise<void>;
  showInFile(line: number): Promise<void>;
  copyFrame(target: Target, event: number): Promise<void>;
  openText(target: Target, what: { track: number } | { event: number } | "request"): Promise<void>;
  /** Without a target, the report is on the whole run. */
  copyReport(target?: Target): Promise<void>;
  exportPage(): Promise<void>;
  copyText(text: string): Promise<void>;
  chooseTools(): Promise<void>;
  chooseSchemaTarget(): Promise<void>;
  exportLab(): Promise<void>;
  askContextLength(target: Target): Promise<void>;
}

export interface RequestActions {
  resend(target: Target): Promise<void>;
  answerCalls(target: Target): Promise<void>;
  showMoreActions(target: Target): Promise<void>;
}

export interface DiagnoseActions {
  clients(target: Target): Promise<ClientReport>;
  comparison(target: Target): Promise<ComparisonView | null>;
  compareWith(target: Target): Promise<void>;
  compareStreaming(target: Target): Promise<void>;
  repeat(target: Target): Promise<void>;
  /** What the trace itself holds, or what the server last gave. It sends nothing. */
  raw(target: Target): Promise<RawOutput>;
  askForRaw(target: Target): Promise<void>;
  askForPrompt(target: Target): Promise<void>;
  openPrompt(target: Target): Promise<void>;
  /** Opens a drafted format description in an editor. */
  openDraft(json: string): Promise<void>;
  exportProbe(format: "markdown" | "junit"): Promise<void>;
}

export type Actions = TraceActions & RequestActions & DiagnoseActions;

export type Host = Pick<TraceView, (typeof QUERIES)[number]> & Actions & { offeredActions(): (keyof Actions)[] };

/** Answers a panel's calls. The panel hides the controls of any action that is left out. */
export function createHost(view: () => TraceView, actions: Pick<Actions, "info"> & Partial<Actions>): Partial<Host> {
  const queries = QUERIES.map((name) => [
    name,
    (...args: unknown[]): unknown => {
      const current = view();
      // JSON turns an omitted argument into null.
      return Reflect.apply(
        current[name],
        current,
        args.map((arg) => arg ?? undefined),
      );
    },
  ]);
  return { ...Object.fromEntries(queries), ...actions, offeredActions: () => Object.keys(actions) };
}

/** What the editor tells the panel. */
export interface Panel {
  changed(): void;
}
