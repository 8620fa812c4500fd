import type { Reading } from "../engine/input";
import { LiteralReader } from "./literal";
import { readPythonString } from "./python-string";
import type { Refusal, Scope } from "./scope";
import { asNumber } from "./typing";

const QUOTES = ["'", '"'];
/** Tool names and keys may hold hyphens, which Python's own may not. */
const NAME = /[\p{L}\p{M}\p{N}_.-]*/uy;
const WORD = /[\p{L}\p{N}_.+-]*/uy;
const CONSTANTS = new Map([
  ["True", "true"],
  ["False", "false"],
  ["None", "null"],
  ["true", "true"],
  ["false", "false"],
  ["null", "null"],
]);

/** Reads `name(key=literal, ...)` and writes the arguments as a JSON object. Nothing is evaluated. */
export class PythonReader extends LiteralReader {
  /** JSON whose place is not yet known, while there is such. */
  private captured: string | undefined;

  constructor(scope: Scope) {
    super(scope, QUOTES);
  }

  *read(): Reading<Refusal> {
    const { input } = this;
    const { out, cautious } = this.scope;
    const name = yield* input.takeWhile(NAME, "name");
    if (!/^[\p{L}_]/u.test(name)) return "expected a function's name";
    if ((yield* this.ahead()) !== "(") return 'expected "(" after the name';
    if (!cautious) out.call(name);
    this.enter();
    const isEmpty = (yield* this.ahead()) === ")";
    const [start, startsWell] = yield* this.capture(() => this.readKeyword(isEmpty));
    if (cautious && !startsWell) return 'expected a keyword argument or ")"';
    if (cautious) out.call(name);
    this.write(`{${start}`);
    const readArgument = () => this.readArgument();
    if (startsWell && (isEmpty || (yield* this.readValue())) && (yield* this.readItems(")", readArgument, 1))) {
      this.write("}");
    } else yield* this.salvage();
    return undefined;
  }

  protected override write(json: string): void {
    if (this.captured === undefined) super.write(json);
    else this.captured += json;
  }

  private *capture(read: () => Reading<boolean>): Reading<[json: string, succeeded: boolean]> {
    const outer = this.captured;
    this.captured = "";
    const succeeded = yield* read();
    const json = this.captured;
    this.captured = outer;
    return [json, succeeded];
  }

  private *readArgument(): Reading<boolean> {
    return (yield* this.readKeyword()) && (yield* this.readValue());
  }

  private *readKeyword(isAbsent = false): Reading<boolean> {
    if (isAbsent) return true;
    const key = yield* this.input.takeWhile(NAME, "arguments");
    const isKeyword = key !== "" && (yield* this.expect("="));
    this.write(isKeyword ? `${JSON.stringify(key)}:` : key);
    return isKeyword || this.fail("a keyword argument");
  }

  private *readValue(): Reading<boolean> {
    const first = yield* this.ahead();
    if (first === "[") return yield* this.readContainer("]", "[]", () => this.readValue());
    if (first === "{") return yield* this.readContainer("}", "{}", () => this.readEntry());
    if (first === "(") return yield* this.readParentheses();
    if (QUOTES.includes(first)) return yield* this.readStrings(false);
    let word = yield* this.input.takeWhile(WORD, "arguments");
    const next = yield* this.ahead();
    if (QUOTES.includes(next) && /^[ru]$/i.test(word)) return yield* this.readStrings(/r/i.test(word));
    if (word === "-" || word === "+") word += yield* this.input.takeWhile(WORD, "arguments");
    // At the end of the output, `1` may be the start of `12`; the missing bracket reports that.
    const json = CONSTANTS.get(word) ?? pythonNumber(word);
    this.write(json ?? word);
    return json !== undefined || this.fail("a literal");
  }

  /** JSON's keys are strings, so other keys become their own text. */
  private *readEntry(): Reading<boolean> {
    const [key, succeeded] = yield* this.capture(() => this.readValue());
    this.write(!succeeded || key.startsWith('"') ? key : JSON.stringify(key));
    if (!succeeded || !(yield* this.expect(":"))) return false;
    this.write(":");
    return yield* this.readValue();
  }

  /** `(1)` is a number and `(1,)` a tuple, so the first item waits for what follows it. */
  private *readParentheses(): Reading<boolean> {
    if (!this.enter()) return false;
    if ((yield* this.ahead()) === ")") {
      this.write("[]");
      return this.leave();
    }
    const [first, succeeded] = yield* this.capture(() => this.readValue());
    const isTuple = succeeded && (yield* this.ahead()) !== ")";
    this.write(isTuple ? `[${first}` : first);
    if (!succeeded || !(yield* this.readItems(")", () => this.readValue(), 1))) return false;
    if (isTuple) this.write("]");
    return true;
  }

  /** Strings that follow one another are one. */
  private *readStrings(isRaw: boolean): Reading<boolean> {
    this.write('"');
    for (let raw = isRaw; QUOTES.includes(yield* this.ahead()); raw = false) {
      if (!(yield* readPythonString(this.input, raw, (json) => this.write(json)))) return this.fail("a closing quote");
    }
    this.write('"');
    return true;
  }
}

function pythonNumber(word: string): string | undefined {
  const digits = word.replace(/(?<=[\da-fox])_(?=[\da-f])/gi, "");
  const [, sign, prefixed] = /^([+-]?)(0x[\da-f]+|0o[0-7]+|0b[01]+)$/i.exec(digits) ?? [];
  return asNumber(prefixed ? `${sign}${BigInt(prefixed)}` : digits);
}
