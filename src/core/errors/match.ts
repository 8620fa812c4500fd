import type { Culprit } from "../apis/adapter";
import { runAtOnce, type Steps } from "../util/event-loop";
import { mentionsLlm } from "./relevance";
import { createSubstringFilter } from "./substring-filter";
import { EXCEPTION, findStatus } from "./wording";

/** Resolved by the bundler, which puts off evaluating the file until the call. */
declare const require: (file: string) => unknown;

/** One error message of a server, gateway or client. docs/architecture.md says how to add one. */
export interface KnownError {
  id: string;
  emitter: string;
  /** Its fixed wordings. `…` stands for a gap. One that starts with `?` is common outside LLMs too, and one with `^` must start the text. */
  match: string[];
  cause: string;
  culprit: Culprit;
  fix: string;
  /** The rule that finds the same fault in a trace or a schema. */
  rule?: string;
  /** It often carries another error, which then says more. */
  isWrapper?: boolean;
  /** The program goes on after it, so any other error in the text comes first. */
  isWarning?: boolean;
  /** Where the wording is from. The build leaves it out. */
  source?: string;
}

export function loadKnownErrors(): KnownError[] {
  return require("./catalogue.json") as KnownError[];
}

/** The most characters that a gap in a wording stands for. */
const MAX_GAP = 400;
/** The fewest characters of a wording that identify it without its end. */
const MIN_TRUNCATED = 30;
const SHORT_CHARACTERS = 2000;

interface Wording {
  error: KnownError;
  parts: string[];
  needsContext: boolean;
  isAtStart: boolean;
  /** What follows `parts` in the whole wording, if this is only its start. */
  rest?: string;
  length: number;
}

const ERRORS_PER_STEP = 100;

let loaded: Wording[] | undefined;

/** The first call takes some tens of milliseconds, so a host that must not block runs it in steps before a search. */
export function* loadWordings(): Steps<Wording[]> {
  if (loaded) return loaded;
  const wordings: Wording[] = [];
  for (const [at, error] of loadKnownErrors().entries()) {
    if (at % ERRORS_PER_STEP === 0) yield;
    wordings.push(...wordingsOf(error));
  }
  const isWarning = ({ error }: Wording): number => Number(error.isWarning === true);
  loaded = wordings.sort((a, b) => isWarning(a) - isWarning(b) || b.length - a.length);
  return loaded;
}

/** The catalogue's entry for a text. Where several fit, the longest wording wins. `isFromLlm` is true inside a trace. */
export function findKnownError(text: string, isFromLlm = false): KnownError | undefined {
  const wordings = loaded ?? runAtOnce(loadWordings());
  const bare = normalize(text);
  const mayHold = createSubstringFilter(bare);
  const hasContext = (): boolean => isFromLlm || mentionsLlm(text) || mentionsLlm(bare);
  // The wording of a program for LLMs needs no other sign if it was copied by itself.
  const isAlone = (part: string | undefined): boolean =>
    text.length <= SHORT_CHARACTERS && part === normalize(text.replace(/^\W*\w* ?error:/i, "")).replace(/\.$/, "");
  const fits = ({ error, parts, needsContext, isAtStart, rest }: Wording): boolean =>
    parts.every(mayHold) &&
    (!isAtStart || bare.startsWith(parts[0] ?? "")) &&
    holdsParts(bare, parts) &&
    (rest === undefined || isCutWithin(bare, parts[0] ?? "", rest)) &&
    (!needsContext || hasContext() || (isAlone(parts[0]) && mentionsLlm(error.emitter))) &&
    !(error.isWarning && hasOtherError(text, parts));
  // The search for truncated wordings is spared in the windows of a long log.
  return wordings.find((wording) => !(wording.rest && text.length > SHORT_CHARACTERS) && fits(wording))?.error;
}

function wordingsOf(error: KnownError): Wording[] {
  return error.match.flatMap((wording) => {
    const parts = wording.replace(/^[?^]/, "").split("…").map(normalize);
    const isAtStart = wording.startsWith("^");
    const needsContext = isAtStart || wording.startsWith("?");
    // A general message often wraps a more telling one.
    const whole = { error, parts, needsContext, isAtStart, length: parts.join("").length / (needsContext ? 10 : 1) };
    const [only = ""] = parts;
    const kept = Math.max(MIN_TRUNCATED, Math.ceil(only.length * 0.75));
    if (parts.length > 1 || needsContext || kept >= only.length) return whole;
    // Logs and chat windows truncate long messages.
    return [
      whole,
      { ...whole, parts: [only.slice(0, kept)], needsContext: true, rest: only.slice(kept), length: kept / 10 },
    ];
  });
}

/** Drops all that wrapping may change: case, white space, quotes, escapes and a terminal's frame. */
function normalize(text: string): string {
  return text.replace(/\\+(?:[nrt]|u00(?:22|27|60))?|[\s"'`‘’“”|\u2500-\u259f]+/g, "").toLowerCase();
}

/** Whether a text has the start of a wording, and then ends or has dots before it departs from the rest. */
function isCutWithin(text: string, start: string, rest: string): boolean {
  const after = text.slice(text.indexOf(start) + start.length);
  const same = [...rest].findIndex((character, at) => after[at] !== character);
  return /^(?:\W*$|\.{2}|…|\W*truncated)/.test(after.slice(Math.max(0, same)));
}

function hasOtherError(text: string, parts: readonly string[]): boolean {
  const isError = (line: string): boolean => EXCEPTION.test(line) || findStatus(line) !== undefined;
  return text.split("\n").some((line) => isError(line) && !holdsParts(normalize(line), parts));
}

function holdsParts(text: string, [first = "", ...rest]: readonly string[]): boolean {
  for (let start = text.indexOf(first); start >= 0; start = text.indexOf(first, start + first.length)) {
    let end = start + first.length;
    const holdsRest = rest.every((part) => {
      const at = text.slice(end, end + MAX_GAP + part.length).indexOf(part);
      end += at + part.length;
      return at >= 0;
    });
    if (holdsRest) return true;
  }
  return false;
}
