import type { Severity } from "../apis/adapter";
import type { Turn } from "../exchange/model";
import type { Timing } from "../exchange/timing";
import type { Channel } from "../exchange/track";
import type { Header } from "../http";
import type { Skip } from "../inspection";
import type { JsonKind } from "../json/scanner";
import type { Server, ServerFlags } from "../parsers";
import type { ParsedSpan } from "../parsers/log";
import type { ParserChoice } from "../parsers/types";
import type { RecoveredCall } from "../rules/recovery";
import type { Unchecked } from "../rules/unchecked";
import type { Verdict } from "../rules/verdict";
import type { FrameTokens } from "./frame-tokens";
import type { TokenSpan } from "./token-spans";

/** Which exchange to show, and whether as the wire had it or as our parsers read it. */
export interface Target {
  /** `lab` is the stream that the parser lab made. */
  exchange: number | "lab";
  parsers?: ParserChoice;
  /** Changes with the lab's stream, so that its panes ask again. */
  version?: number;
}

export interface Page<Row> {
  total: number;
  start: number;
  rows: Row[];
}

export interface TraceSummary {
  form: string;
  progress?: number;
  error?: string;
  skipped: Skip[];
  skippedCount: number;
  exchangeCount: number;
  /** The exchange that most needs a look, or else the first. */
  firstOfInterest: number;
  /** For a paste of raw model text, the parsers that fit it. */
  suggestedParsers?: ParserChoice;
}

export interface FindingView {
  rule: string;
  severity: Severity;
  event: number;
  choice?: number;
  summary: string;
  message: string;
  blame: string;
  breaks: string;
  advice: string;
}

export interface Overview {
  route: string;
  offersRawOutput: boolean;
  /** The error message that was pasted, where there is nothing else. */
  errorText?: string;
  model: string;
  status?: number;
  host?: string;
  eventCount: number;
  /** Events may still come. */
  isOpen: boolean;
  unchecked: Unchecked[];
  cancellation?: string;
  timing?: Timing;
  tokens?: number;
  limit?: number;
  contextLength?: number;
  hasProbabilities: boolean;
  isRawModelText: boolean;
  hasRequest: boolean;
  /** A server has rendered its prompt. */
  hasPrompt: boolean;
  hasCalls: boolean;
  /** Its place in a conversation. */
  turn?: Pick<Turn, "number" | "parent" | "relation">;
  /** Some bundled client library speaks its API. */
  hasClients: boolean;
  verdicts: (Verdict & { choice: number; event: number })[];
  findings: FindingView[];
  findingCount: number;
  parserWarnings: { event: number; message: string }[];
}

export interface EventRow {
  event: number;
  gap?: number;
  /** Empty for a frame that says nothing. */
  parts: { channel: Channel; label: string; text: string }[];
  /** The token of an event that has no text. */
  token?: string;
  severity?: Severity;
}

export interface TimelineCell {
  /** The first event that it stands for. */
  event: number;
  channel?: Channel;
  logprob?: number;
}

export interface Chip {
  event: number;
  /** Where its text starts in the track. */
  offset: number;
  text: string;
  /** Characters of this delta left out before and after `text`. */
  omitted?: [number, number];
  gap?: number;
  tokenCount?: number;
  /** That of its least likely token. */
  logprob?: number;
  /** All of `text`, token by token, where the tokens spell it. */
  spans?: TokenSpan[];
}

export interface Highlight {
  start: number;
  end: number;
  kind: Severity | Channel;
}

/** Deltas left out on one side of a window, and the event of the nearest. */
export interface Elided {
  count: number;
  event: number;
}

export interface TextWindow {
  track: number;
  /** Up to the cursor. */
  deltaCount: number;
  length: number;
  chips: Chip[];
  before?: Elided;
  after?: Elided;
  highlights: Highlight[];
}

export interface TextBlock extends TextWindow {
  channel: Channel;
  field: string;
}

export type TreeRow =
  | { kind: JsonKind; depth: number; key?: string; text: string; isOpen: boolean; problems: string[] }
  | { kind: "elided"; depth: number; count: number }
  | { kind: "missing"; depth: number; key: string };

export interface CallDetail {
  tree: TreeRow[];
  /** The JSON path being written at the cursor. */
  path?: string;
  /** The length of the arguments after some of their deltas, the first and the last included. */
  growth: { event: number; delta: number; length: number }[];
  /** Whether a schema judged the values. */
  isChecked: boolean;
}

export interface CallBlock extends TextWindow {
  position: number;
  event: number;
  name: string;
  id: string;
  /** The first character that is not JSON. */
  fault?: { event: number; offset: number; message: string };
  /** The state of the arguments at the cursor, in words. */
  state: string;
  /** Left out for the less relevant of many calls. */
  detail?: CallDetail;
}

export interface FrameView {
  text: string;
  /** How many characters of the frame come before `text`. */
  start: number;
  highlights: Highlight[];
  offset: number;
  length: number;
  isClipped: boolean;
  /** It was written from a paste or a log, so its bytes are not those that were sent. */
  isPasted: boolean;
  line: number;
  gap?: number;
}

/** Everything at one position of the cursor. */
export interface Step {
  event: number;
  time?: number;
  choice?: number;
  texts: TextBlock[];
  calls: CallBlock[];
  callsBefore?: Elided;
  callsAfter?: Elided;
  recovered: RecoveredCall[];
  /** A message in place of the frame where it can no longer be read. */
  frame?: FrameView | string;
  tokens?: FrameTokens;
}

export interface RequestView {
  line?: string;
  headers: Header[];
  body?: string;
  isClipped: boolean;
  facts: [label: string, value: string][];
  tools: { name: string; problems: { severity: Severity; rule: string; message: string }[] }[];
  schemaTarget: string;
  status?: number;
  responseHeaders: Header[];
}

export interface GapsView {
  median?: number;
  p95?: number;
  /** The longest gaps after the first event, longest first. */
  longest: { event: number; gap: number }[];
  /** The longest gap in each run of events. */
  bars: { event: number; gap: number; channel?: Channel }[];
}

export interface LabInput {
  /** Undefined for the text of the open exchange. */
  text?: string;
  exchange: number;
  choice: number;
  /** Undefined to detect them. */
  parsers?: ParserChoice;
  /** What the user has named, to choose among formats that fit and to pick the flags. */
  model?: string;
  server?: Server;
  cut: "word" | "character" | "recorded";
}

export interface LabResult {
  /** As much of the text as `spans` covers. */
  text: string;
  length: number;
  spans: ParsedSpan[];
  parsers: ParserChoice;
  cut: LabInput["cut"];
  hasRecordedCuts: boolean;
  /** Formats that detection rates as highly as any. */
  alsoFit: { kind: "reasoning" | "tool"; name: string }[];
  flags: ServerFlags[];
  /** Why there are no flags. */
  noFlags?: string;
  /** The model that the trace names. */
  traceModel?: string;
  /** Warnings, and why candidate calls were rejected. */
  notes: { start: number; end: number; message: string }[];
}
