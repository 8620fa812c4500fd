export type JsonKind = "object" | "array" | "string" | "number" | "boolean" | "null";

/** `open` is a valid but unfinished prefix; `empty` is nothing but white space. */
export type JsonStatus = "empty" | "open" | "complete" | "invalid";

/** The first character that no JSON text could have at its place. */
export interface JsonFault {
  offset: number;
  character: string;
  expected: string;
}

/** Offsets count UTF-16 units from the first character scanned. Ends are exclusive. */
export interface JsonListener {
  /** A member's name, quotes included. */
  key(start: number, end: number): void;
  open(kind: JsonKind, start: number): void;
  close(end: number): void;
}

enum State {
  Value,
  ItemOrEnd,
  Key,
  KeyOrEnd,
  Colon,
  AfterValue,
  Done,
  // Inside a token, where white space is not skipped.
  String,
  Escape,
  Unicode,
  Word,
  Sign,
  Zero,
  Integer,
  Point,
  Fraction,
  ExponentMark,
  ExponentSign,
  Exponent,
}

const WORDS: Readonly<Record<string, string>> = { t: "true", f: "false", n: "null" };
const NON_FINITE_WORDS: Readonly<Record<string, string>> = { N: "NaN", I: "Infinity" };
const WHOLE_NUMBER_STATES = [State.Zero, State.Integer, State.Fraction, State.Exponent];
const ZERO = 0x30;
const NINE = 0x39;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const FIRST_PRINTABLE = 0x20;

const isDigit = (character: string): boolean => character.charCodeAt(0) >= ZERO && character.charCodeAt(0) <= NINE;
const isSpace = (character: string): boolean =>
  character === " " || character === "\n" || character === "\r" || character === "\t";

/** Checks one JSON value (RFC 8259) as its text arrives in pieces. It keeps positions, never text. */
export class JsonScanner {
  fault: JsonFault | undefined;
  /** Characters consumed so far. */
  offset = 0;
  hasNonFinite = false;
  private state = State.Value;
  private readonly closers: string[] = [];
  /** Where the member name being read began, or -1 inside a string value. */
  private keyStart = -1;
  private wordRest = "";
  private hexDigitsLeft = 0;

  constructor(
    private readonly listener?: JsonListener,
    private readonly allows?: "control characters" | "non-finite numbers",
  ) {}

  /** A number at top level counts as complete, though more digits may come. */
  get status(): JsonStatus {
    if (this.fault) return "invalid";
    if (this.closers.length > 0) return "open";
    if (this.state === State.Value) return "empty";
    return this.state === State.Done || WHOLE_NUMBER_STATES.includes(this.state) ? "complete" : "open";
  }

  /** Containers open at this point. */
  get depth(): number {
    return this.closers.length;
  }

  get insideString(): boolean {
    return this.state >= State.String && this.state <= State.Unicode;
  }

  /** Scans the next piece of a text that should hold one value and nothing else. */
  push(text: string): void {
    const end = this.scan(text);
    if (end < text.length) this.scan(text, end);
  }

  /** Scans from `from` to the end of the top-level value, a fault or the end of the piece, and returns that index. */
  scan(text: string, from = 0): number {
    const base = this.offset - from;
    const wasDone = this.state === State.Done;
    let at = from;
    while (at < text.length && !this.fault && (wasDone || this.state !== State.Done)) {
      if (this.state === State.String) {
        at = skipPlainText(text, at);
        if (at === text.length) break;
      }
      this.offset = base + at;
      if (this.step(text[at] as string)) at++;
    }
    this.offset = base + at;
    this.completeFault(text, base);
    return at;
  }

  /** Returns whether the character was consumed: the one after a number is looked at twice. */
  private step(character: string): boolean {
    if (this.state >= State.Sign) return this.stepInNumber(character);
    if (this.state >= State.String) return this.stepInToken(character);
    if (isSpace(character)) return true;
    switch (this.state) {
      case State.Value:
        return this.openValue(character);
      case State.ItemOrEnd:
        return character === "]" ? this.closeContainer() : this.openValue(character);
      case State.KeyOrEnd:
        return character === "}" ? this.closeContainer() : this.openKey(character);
      case State.Key:
        return this.openKey(character);
      case State.Colon:
        return character === ":" ? this.enter(State.Value) : this.fail(character, "a colon");
      case State.AfterValue: {
        const closer = this.closers[this.closers.length - 1];
        if (character === ",") return this.enter(closer === "}" ? State.Key : State.Value);
        return character === closer ? this.closeContainer() : this.fail(character, `a comma or ${closer}`);
      }
      default:
        return this.fail(character, "nothing after the value");
    }
  }

  private openKey(character: string): boolean {
    if (character !== '"') return this.fail(character, "a member name in double quotes");
    this.keyStart = this.offset;
    return this.enter(State.String);
  }

  private openValue(character: string): boolean {
    if (character === '"') return this.open("string", State.String);
    if (character === "{" || character === "[") {
      const isObject = character === "{";
      this.open(isObject ? "object" : "array", isObject ? State.KeyOrEnd : State.ItemOrEnd);
      this.closers.push(isObject ? "}" : "]");
      return true;
    }
    if (character === "-") return this.open("number", State.Sign);
    if (isDigit(character)) return this.open("number", character === "0" ? State.Zero : State.Integer);
    if (this.startsNonFinite(character)) return this.open("number", State.Word);
    const word = WORDS[character];
    if (word === undefined) return this.fail(character, "a value");
    this.wordRest = word.slice(1);
    return this.open(word === "null" ? "null" : "boolean", State.Word);
  }

  /** If the character starts NaN or Infinity and those are allowed, the rest of the word is expected. */
  private startsNonFinite(character: string): boolean {
    const word = this.allows === "non-finite numbers" ? NON_FINITE_WORDS[character] : undefined;
    if (word === undefined) return false;
    this.wordRest = word.slice(1);
    this.hasNonFinite = true;
    return true;
  }

  private stepInToken(character: string): boolean {
    switch (this.state) {
      case State.String:
        if (character === "\\") return this.enter(State.Escape);
        if (character !== '"') {
          return (
            this.allows === "control characters" || this.fail(character, "an escape in place of this control character")
          );
        }
        if (this.keyStart < 0) return this.closeValue(this.offset + 1);
        this.listener?.key(this.keyStart, this.offset + 1);
        this.keyStart = -1;
        return this.enter(State.Colon);
      case State.Escape:
        this.hexDigitsLeft = 4;
        if (character === "u") return this.enter(State.Unicode);
        if ('"\\/bfnrt'.includes(character)) return this.enter(State.String);
        return this.fail(character, 'one of " \\ / b f n r t u after the backslash');
      case State.Unicode:
        if (!/[0-9a-f]/i.test(character)) return this.fail(character, "a hexadecimal digit");
        return --this.hexDigitsLeft > 0 || this.enter(State.String);
      default:
        if (character !== this.wordRest[0]) return this.fail(character, "true, false or null");
        this.wordRest = this.wordRest.slice(1);
        return this.wordRest !== "" || this.closeValue(this.offset + 1);
    }
  }

  private stepInNumber(character: string): boolean {
    const { state } = this;
    if (isDigit(character) && state !== State.Zero) {
      if (state === State.Sign) return this.enter(character === "0" ? State.Zero : State.Integer);
      if (state === State.Point) return this.enter(State.Fraction);
      return state < State.ExponentMark || this.enter(State.Exponent);
    }
    if (state === State.ExponentMark && (character === "+" || character === "-")) return this.enter(State.ExponentSign);
    if (state === State.Sign && this.startsNonFinite(character)) return this.enter(State.Word);
    if (!WHOLE_NUMBER_STATES.includes(state)) return this.fail(character, "a digit");
    if (character === "." && state <= State.Integer) return this.enter(State.Point);
    if ((character === "e" || character === "E") && state !== State.Exponent) return this.enter(State.ExponentMark);
    this.closeValue(this.offset);
    return false;
  }

  private open(kind: JsonKind, state: State): true {
    this.listener?.open(kind, this.offset);
    return this.enter(state);
  }

  private closeContainer(): true {
    this.closers.pop();
    return this.closeValue(this.offset + 1);
  }

  private closeValue(end: number): true {
    this.listener?.close(end);
    return this.enter(this.closers.length > 0 ? State.AfterValue : State.Done);
  }

  private enter(state: State): true {
    this.state = state;
    return true;
  }

  /** The second half of a surrogate pair may come in the next piece, where scanning has already stopped. */
  private completeFault(text: string, base: number): void {
    const { fault } = this;
    if (!fault || !/^[\ud800-\udbff]$/.test(fault.character)) return;
    const at = fault.offset - base;
    fault.character += /^[\udc00-\udfff]/.exec(text.slice(text[at] === fault.character ? at + 1 : at))?.[0] ?? "";
  }

  private fail(character: string, expected: string): false {
    this.fault = { offset: this.offset, character, expected };
    return false;
  }
}

const PLAIN_TEXT = String.raw`[^"\\\x00-\x1f]*`;
/** The bound keeps the pattern's stack small. */
const STRING_CONTENTS = new RegExp(
  String.raw`${PLAIN_TEXT}(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})${PLAIN_TEXT}){0,1000}`,
  "y",
);
/** On more characters than this a pattern is quicker than a loop. */
const SHORT_STRING = 48;

/** Skips valid contents of a string. It may stop early, but never inside an escape. */
function skipPlainText(text: string, from: number): number {
  const near = Math.min(text.length, from + SHORT_STRING);
  let at = from;
  for (; at < near; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE || code === BACKSLASH || code < FIRST_PRINTABLE) return at;
  }
  if (at === text.length) return at;
  STRING_CONTENTS.lastIndex = at;
  STRING_CONTENTS.test(text);
  return STRING_CONTENTS.lastIndex;
}

/** A scanner that has read all of `text`. */
export function scanJson(text: string): JsonScanner {
  const scanner = new JsonScanner();
  scanner.push(text);
  return scanner;
}

/** Leaves out the position, which each caller words in its own terms. */
export function describeFault({ character, expected }: JsonFault): string {
  return `expected ${expected}, found ${JSON.stringify(character)}`;
}
