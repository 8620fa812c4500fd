/** The library's options and results, beside those that it shares with the command line. */

import type { Severity, TraceReport } from "../core/public-types.js";

export interface ParserOptions {
  /** A format by its name in vLLM, SGLang, FastDeploy or OVMS. Naming one parser leaves the other off. */
  reasoningParser?: string;
  toolParser?: string;
  /** A list of tools, or a request that has one. */
  tools?: object;
}

export interface ParseOptions extends ParserOptions {
  /** The model's name, to choose among formats that fit equally well. */
  model?: string;
}

export interface InspectOptions extends ParserOptions {
  /** The trace's name in the report. */
  name?: string;
  /** The request's body, for a trace that does not hold it. */
  request?: string | Uint8Array | object;
  /** The model's context length in tokens. */
  contextLength?: number;
  /** The server to check the request's tools for. By default it is the one that the trace shows. */
  target?: string;
  /** Rule ids, or families such as `usage/*`. */
  mute?: readonly string[];
  /** Leaves the text of the prompt out of the findings. */
  omitPrompt?: boolean;
}

export interface CheckToolsOptions {
  /** The server that the tools will be sent to. The default is `generic`. */
  target?: string;
}

export interface ArgumentViolation {
  /** Like `$.days` */
  path: string;
  message: string;
  /** Where in the text, in UTF-16 units. */
  offset: number;
}

export interface ArgumentsReport {
  /** Empty if the text is valid JSON that the schema accepts. */
  violations: ArgumentViolation[];
  /** Strings that do not have their `format`, which does not make a value invalid. */
  warnings: ArgumentViolation[];
  /** The parts of the schema that could not be applied. */
  unchecked: string[];
}

export interface RecordFetchOptions extends Omit<InspectOptions, "request"> {
  /** The `fetch` that does the work. The default is the global one. */
  fetch?: typeof fetch;
  /** A new `.llmtrace` to store the exchanges in. */
  out?: string;
}

export interface FetchRecorder {
  /** Give this to an SDK in place of `fetch`. */
  fetch: typeof fetch;
  /** The report on all exchanges so far. */
  report(): Promise<TraceReport>;
  /** Like `report`, but it rejects if a finding has this severity or a worse one, or if anything could not be read. */
  check(failOn?: Severity): Promise<TraceReport>;
}
