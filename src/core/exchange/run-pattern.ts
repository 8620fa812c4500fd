import { LONGEST_COPIED_SLICE, STRING, type Template } from "../json/repeat-parser";
import { decodeStrictUtf8, encodeLatin1 } from "../util/bytes";
import { copyText, toLiteralPattern } from "../util/words";

const MAX_DECODED = 4096;
const MAX_DECODED_LENGTH = 32;
/** A character that JSON and UTF-8 both leave as it is. */
const PLAIN = String.raw`[ !#-\[\]-~]`;
/** The contents of a JSON string that has been put into another one. */
const TWICE_ESCAPED = String.raw`(?:[^"\\\x00-\x1f]|\\\\(?:\\["\\]|[/bfnrt]|u[0-9a-fA-F]{4})){1,1000}`;

/** Which of a template's holes hold the text, and which tell where it goes. The others are never read. */
export interface Holes {
  text: number;
  keys: number[];
}

/** Joins the values of an event's key holes. No value that a pattern matches has a quote. */
export const KEY_SEPARATOR = '"';

/**
 * How an event is written. `payload` is a frame's data. `event` is a server-sent event in UTF-8 that was read as
 * Latin-1, `crlf` is one whose lines end in CRLF, and `escaped` is an `event` as the contents of a JSON string.
 */
export type RunForm = "payload" | "event" | "crlf" | "escaped";

/** Matches a template's texts in one form. Only the text may be beyond ASCII. */
export class RunPattern {
  /** Of the last match: its key, its text, where it ends, and its length on the wire. */
  key = "";
  text = "";
  end = 0;
  length = 0;
  private readonly pattern: RegExp;
  private readonly keyGroups: number[];
  /** The text has two groups: for a short plain one, and for any other. */
  private readonly textGroup: number;
  /** How many backslashes the escaping adds, outside the text. */
  private escapeCount = 0;

  /** Undefined for a template whose events cannot be matched in this way. */
  static create(template: Template, holes: Holes, name: string, form: RunForm): RunPattern | undefined {
    const isEscaped = form === "escaped";
    const isUnusual = (part: string): boolean =>
      /[^ -~]/.test(part) || part.startsWith("(?:") || (isEscaped && !part.startsWith("(") && part.includes("\\\\"));
    return template.parts.some(isUnusual) || !/^[\w.-]*$/.test(name)
      ? undefined
      : new RunPattern(template, holes, name, form);
  }

  private constructor(
    { parts }: Template,
    { text, keys }: Holes,
    name: string,
    private readonly form: RunForm,
  ) {
    const isEscaped = form === "escaped";
    const escapeLiteral = (source: string): string => {
      if (!isEscaped) return source;
      this.escapeCount += source.split(/["\n]/).length - 1;
      return source.replaceAll('"', String.raw`\\"`).replaceAll("\n", String.raw`\\n`);
    };
    const quote = (contents: string): string => escapeLiteral('"') + contents + escapeLiteral('"');
    let hole = -1;
    const sources = parts.map((part) => {
      if (!part.startsWith("(")) return escapeLiteral(part);
      if (++hole === text)
        return quote(`(?:(${PLAIN}{1,${LONGEST_COPIED_SLICE}})|(${isEscaped ? TWICE_ESCAPED : STRING.slice(1, -1)}))`);
      const group = keys.includes(hole) ? "(" : "(?:";
      return part === `(${STRING})` ? quote(`${group}${PLAIN}*)`) : group + part.slice(1);
    });
    const lineEnd = form === "crlf" ? "\r\n" : "\n";
    const head = `${name && `event: ${toLiteralPattern(name)}${lineEnd}`}data: `;
    const payload = sources.join("");
    this.pattern = new RegExp(
      form === "payload" ? `${payload}$` : escapeLiteral(head) + payload + escapeLiteral(lineEnd + lineEnd),
      "y",
    );
    this.keyGroups = keys.map((each, at) => at + (each > text ? 3 : 1));
    this.textGroup = 1 + keys.filter((each) => each < text).length;
  }

  /** Returns whether an event with a valid text that is not empty starts at a position. */
  match(view: string, at: number): boolean {
    const { pattern, textGroup } = this;
    pattern.lastIndex = at;
    const match = pattern.exec(view);
    if (!match) return false;
    this.end = pattern.lastIndex;
    this.length = this.end - at - this.escapeCount;
    let key: string | undefined;
    for (const group of this.keyGroups) key = key === undefined ? match[group] : key + KEY_SEPARATOR + match[group];
    this.key = key ?? "";
    this.text = match[textGroup] ?? this.decode(match[textGroup + 1] as string);
    return this.text !== "";
  }

  private decode(contents: string): string {
    if (this.form === "event" || this.form === "crlf") return decodeText(contents);
    const unescaped = decodeEscapes(contents);
    if (this.form === "payload") return unescaped;
    this.length -= contents.length - unescaped.length;
    return decodeText(unescaped);
  }
}

/** Tokens come again and again. */
function cacheShort(decode: (contents: string) => string): (contents: string) => string {
  const known = new Map<string, string>();
  return (contents) => {
    let text = known.get(contents);
    if (text !== undefined) return text;
    text = decode(contents);
    if (contents.length <= MAX_DECODED_LENGTH && known.size < MAX_DECODED) known.set(copyText(contents), text);
    return text;
  };
}

const decodeEscapes = cacheShort((contents) => JSON.parse(`"${contents}"`));

/** Decodes the contents of a JSON string in UTF-8 that was read as Latin-1. It is empty if that is invalid. */
const decodeText = cacheShort((contents) => {
  const source = `"${contents}"`;
  const json = /[\x80-\xff]/.test(source) ? decodeStrictUtf8(encodeLatin1(source)) : source;
  return json ? JSON.parse(json) : "";
});
