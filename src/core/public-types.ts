/** The JSON that the command line prints and the library returns. It is a public contract, so it imports nothing. */

export type Severity = "error" | "warning" | "info";

/** `server` includes any gateway in front of it, because one trace cannot tell the two apart. */
export type Culprit = "model" | "server" | "request" | "client" | "unknown";

/** What `deltascope inspect --json` prints for one trace. */
export interface TraceReport {
  file: string;
  /** Why the trace could not be read in full. Findings then cover only the part that was read. */
  error?: string;
  /** The format that it was read as. */
  form?: string;
  /** The first 100 parts that were passed over. */
  skipped?: SkippedPart[];
  exchanges: ExchangeReport[];
}

/** What the command line prints for a source that could not be read at all. */
export interface FailureReport {
  file: string;
  error: string;
}

export interface SkippedPart {
  line: number;
  reason: string;
  /** It should have been read, and could not be. */
  isUnread?: boolean;
}

/** One request and its response. */
export interface ExchangeReport {
  /** `chat`, `completions`, `responses`, `messages`, `gemini` or `ollama` */
  api: string;
  stream: boolean;
  model: string | null;
  /** The HTTP status. */
  status: number | null;
  outcome?: "complete" | "cancelled" | "failed" | "unrecorded";
  events: number;
  /** The last usage object, as the server sent it. */
  usage: unknown;
  tokens: { prompt: number | null; cached: number | null; completion: number | null };
  startedAt: string | null;
  /** In milliseconds after the request was sent. */
  timing: { headers?: number; firstToken?: number; total: number; tokensPerSecond?: number } | null;
  conversation: number | null;
  turn: number | null;
  /** The number of the exchange that it continues, from 1. */
  parent: number | null;
  relation?: "retry" | "branch" | "sub-agent";
  /** The first difference from the parent's request. `path` is like `messages[0].content`. */
  change: { kind: string; path: string | null } | null;
  /** The server that the request's tools were checked for, and why, if it was not named. */
  target?: string;
  targetReason?: string;
  choices: ChoiceReport[];
  /** The choices as Deltascope's own parsers read them, where parsers were named or the trace is raw model text. */
  parsed?: ChoiceReport[];
  /** The calls that the model meant, where they differ from those that were sent. */
  recovered: { choice: number; toolCalls: { name: string; arguments: string; how: string }[] }[];
  verdicts: VerdictReport[];
  findings: FindingReport[];
  /** What the rules did not judge. */
  unchecked: { what: string; why: string }[];
  /** What client libraries make of the response, with `--clients`. */
  clients?: object;
}

export interface ChoiceReport {
  index: number;
  content: string;
  reasoning: string;
  refusal?: string;
  /** The transcript of audio. */
  transcript?: string;
  /** The whole text of a resumed stream. */
  recoveredText?: string;
  toolCalls: { id: string | null; name: string; arguments: string }[];
  /** Absent for an API that has only a status. */
  finishReason?: string | null;
}

/** The finish reason that the server gave, against the one that the evidence shows. */
export interface VerdictReport {
  choice: number;
  status: "right" | "wrong" | "unclear" | "pending";
  said: string | null;
  expected: string | null;
  explanation: string;
}

export interface FindingReport {
  rule: string;
  severity: Severity;
  /** From 1. Event 0 is the request. */
  event: number;
  line: number;
  message: string;
  choice?: number;
  call?: number;
  culprit: Culprit;
  advice: string;
}

/** What `deltascope parse --json` prints. Offsets count UTF-16 units. */
export interface ParseReport {
  reasoning: string;
  content: string;
  toolCalls: { name: string; arguments: string }[];
  parsers: { reasoning?: string; tool?: string; start?: string };
  /** The flags that select these parsers on each server. */
  flags: { server: string; flags: string }[];
  warnings: { message: string; offset?: number; call?: number; cutOff?: boolean }[];
  /** Text that looked like a call and is none. */
  rejections: { start: number; offset: number; reason: string; cutOff?: boolean }[];
}

/** What `deltascope schema --json` prints for one source. */
export interface ToolsReport {
  file: string;
  target: string;
  /** All targets, where several servers responded in one trace. */
  targets?: string[];
  targetReason?: string;
  /** How many tools were checked. */
  tools: number;
  /** Whether the file was rewritten. */
  fixed: boolean;
  findings: ToolFindingReport[];
  /** Why only a part could be read. */
  error?: string;
  /** The end of the standard error of an MCP server that failed. */
  stderr?: string;
}

export interface ToolFindingReport {
  rule: string;
  severity: Severity;
  message: string;
  line: number;
  column: number;
  /** For a trace, the first exchange that offers the tool. */
  exchange?: number;
  tool?: string;
  path: string;
  /** What to change in the Pydantic or zod code that generated the schema. */
  hint?: string;
  fix?: { title: string; safe: boolean };
  docs: string;
}

/** One line of the `--json` output of `inspect`, `send`, `record`, `parse` or `schema`. */
export type Report = TraceReport | ParseReport | ToolsReport | FailureReport;
