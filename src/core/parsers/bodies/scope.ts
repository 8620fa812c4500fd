import type { Input } from "../engine/input";
import type { ParserOutput } from "../engine/output";

/** What a body reader works with. */
export interface Scope {
  input: Input;
  out: ParserOutput;
  /** The markers around calls, at which a broken body ends. */
  stops: readonly string[];
  /** Those of `stops` that close a call. */
  closers: readonly string[];
  /** A name alone does not make a call. */
  cautious: boolean;
}

/** Why a candidate is not a call. Once a reader has announced a call, it can no longer refuse. */
export type ParseError = string | undefined;
