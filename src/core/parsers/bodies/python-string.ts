import { LETTER_ESCAPES } from "../../util/words";
import type { Input, Reading } from "../engine/input";

const SINGLE_QUOTES = ["'", "'''"];
const DOUBLE_QUOTES = ['"', '"""'];
const SIMPLE_ESCAPES: Readonly<Record<string, string>> = {
  ...LETTER_ESCAPES,
  "\n": "",
  "\\": "\\",
  "'": "'",
  '"': '"',
};
const NUMERIC_ESCAPE = /^(?:([0-7]{1,3})|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})/;
const LONGEST_ESCAPE = "U0010ffff".length;

/** Reads the string whose quote stands here, and passes on what it stands for. Returns whether it closed. */
export function* readPythonString(input: Input, isRaw: boolean, sink: (text: string) => void): Reading<boolean> {
  const quote = (yield* input.peek(input.text[input.at] === '"' ? DOUBLE_QUOTES : SINGLE_QUOTES)) as string;
  const markers = [quote, "\\"];
  input.skip(quote.length, "arguments");
  for (;;) {
    const marker = yield* input.until(markers, "arguments", sink);
    if (marker === undefined) return false;
    input.skip(marker.length, "arguments");
    if (marker === quote) return true;
    sink(yield* readEscape(input, isRaw));
  }
}

/** What the escape after a backslash stands for. As in Python, one that means nothing keeps its backslash. */
function* readEscape(input: Input, isRaw: boolean): Reading<string> {
  const simple = SIMPLE_ESCAPES[yield* input.next()];
  if (simple !== undefined) {
    const letter = input.take(1, "arguments");
    return isRaw ? `\\${letter}` : simple;
  }
  const match = isRaw ? null : NUMERIC_ESCAPE.exec(yield* input.next(LONGEST_ESCAPE));
  if (!match) return "\\";
  const [written, octal] = match;
  input.skip(written.length, "arguments");
  return String.fromCodePoint(octal ? Number.parseInt(octal, 8) : Number.parseInt(written.slice(1), 16));
}
