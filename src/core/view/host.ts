import type { TraceView } from "./trace-view";
import type { Target } from "./types";

/** The questions of `TraceView` that the panel may ask. */
export const QUERIES = [
  "summary",
  "exchanges",
  "exchangeRowOf",
  "overview",
  "rows",
  "rowOf",
  "moved",
  "timeline",
  "step",
  "eventAfter",
  "gaps",
  "request",
  "lab",
] as const;

/** What the editor knows of the document behind a panel. */
export interface DocumentInfo {
  /** A request is in flight, or a file is loading. */
  canCancel: boolean;
  /** It is a live exchange, which the user has not given a file yet. */
  canSave: boolean;
  hasFile: boolean;
  /** It is only the parser lab, with no trace. */
  isLab: boolean;
  parsers: { reasoning: string[]; tool: string[] };
}

/** What the panel may have the editor do. */
export interface Actions {
  info(): DocumentInfo;
  cancel(): void;
  save(): Promise<void>;
  showInFile(line: number): Promise<void>;
  copyFrame(target: Target, event: number): Promise<void>;
  openText(target: Target, what: { lane: number } | { event: number } | "request"): Promise<void>;
  copyReport(target: Target): Promise<void>;
  copyText(text: string): Promise<void>;
  chooseTools(): Promise<void>;
  chooseSchemaTarget(): Promise<void>;
  exportLab(): Promise<void>;
  askContextLength(target: Target): Promise<void>;
}

export type Host = Pick<TraceView, (typeof QUERIES)[number]> & Actions;

/** What the editor tells the panel. */
export interface Panel {
  changed(): void;
}
