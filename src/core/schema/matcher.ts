import { platform } from "#platform";

const TIMEOUT_MS = 50;
/** Time that slow matches may take in all, after which only matches known to be cheap are run. */
const BUDGET_MS = 400;
const SLOW_MS = 5;
const CHEAP_STEPS = 1e6;
/** A far longer one can compile and still throw when first run. */
const LONG_PATTERN = 1000;

/** JSON Schema asks for the `u` flag, but many patterns in use compile only without it. */
export function compilePattern(pattern: string): RegExp | SyntaxError {
  try {
    return new RegExp(pattern, "u");
  } catch {
    try {
      return new RegExp(pattern);
    } catch (error) {
      return error as SyntaxError;
    }
  }
}

interface Compiled {
  regex: RegExp | SyntaxError;
  /** The longest text on which backtracking cannot take long. A timeout starts a thread, so such a match has none. */
  cheapLength: number;
  timedOut: boolean;
}

/** Runs patterns from a schema, which may backtrack for years, within a budget of time. */
export class PatternMatcher {
  private readonly compiled = new Map<string, Compiled>();
  private spentMs = 0;

  get exhausted(): boolean {
    return this.spentMs >= BUDGET_MS;
  }

  /** Undefined if the pattern is invalid or takes too long. */
  test(pattern: string, text: string): boolean | undefined {
    const entry = this.compile(pattern);
    const { regex } = entry;
    if (regex instanceof SyntaxError) return undefined;
    if (text.length <= entry.cheapLength) return regex.test(text);
    if (entry.timedOut || this.exhausted) return undefined;
    const started = performance.now();
    // On a busy machine a harmless match can run out of time, but hardly twice.
    const result = platform.testPattern(regex, text, TIMEOUT_MS) ?? platform.testPattern(regex, text, TIMEOUT_MS);
    const elapsed = performance.now() - started;
    if (elapsed > SLOW_MS) this.spentMs += elapsed;
    entry.timedOut = result === undefined;
    return result;
  }

  private compile(pattern: string): Compiled {
    const entry = this.compiled.get(pattern) ?? {
      regex: compilePattern(pattern),
      cheapLength: cheapLength(pattern),
      timedOut: false,
    };
    this.compiled.set(pattern, entry);
    return entry;
  }
}

/** With no repeated group, each open quantifier multiplies the steps by the text's length and each choice by two. */
function cheapLength(pattern: string): number {
  if (pattern.length > LONG_PATTERN || /\)[*+{]/.test(pattern)) return -1;
  const count = (token: RegExp): number => pattern.match(token)?.length ?? 0;
  const steps = CHEAP_STEPS / pattern.length / 2 ** count(/[?|]/g);
  return steps < 1 ? -1 : steps ** (1 / (count(/[*+]|,\d*\}|\\[1-9k]/g) + 1));
}
