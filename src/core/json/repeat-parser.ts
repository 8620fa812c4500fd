import { toLiteralPattern } from "../util/words";
import { parseJson } from "./values";

type Container = Record<string, unknown>;

/** A value that varies between texts of one shape, and where it goes. */
interface Hole {
  parent: Container;
  key: string;
  read: (source: string) => unknown;
}

export interface Template {
  pattern: RegExp;
  /** The pattern's source in pieces. Each hole is a group. */
  parts: string[];
  /** Undefined for a member that a later one of the same name overrides. */
  holes: (Hole | undefined)[];
  value: unknown;
}

/** A shape of text: the last sample, cut into tokens, and which of them have been seen to vary. */
interface Shape {
  tokens: string[];
  varies: boolean[];
}

export const STRING = String.raw`"[^"\\\x00-\x1f]*(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})[^"\\\x00-\x1f]*)*"`;
const NUMBER = String.raw`-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?`;
/** Lists of small whole numbers, such as a token's bytes, vary in length too. */
const BYTES = String.raw`\[(?:(?:0|[1-9]\d{0,8})(?:, ?(?:0|[1-9]\d{0,8}))*)\]`;
const TOKEN = new RegExp(`(${STRING}|${BYTES}|${NUMBER})`);
const FIRST_CHARACTERS = { '"': STRING, "[": BYTES } as Record<string, string | undefined>;

const MAX_TEXT_LENGTH = 8192;
const MAX_TEMPLATES = 6;
const MAX_SHAPES = 16;
const MAX_HOLES = 256;
const MAX_UNESCAPED = 2048;
const EXACT_DIGITS = 15;
/** V8 copies a slice of up to this length, and makes a longer one point into the original. */
export const LONGEST_COPIED_SLICE = 12;
/** Compiling a pattern costs as much as some hundreds of plain parses, so each must be earned. */
const MISSES_PER_LESSON = 64;

const unescaped = new Map<string, string>();

/**
 * `JSON.parse` for a run of texts that differ only in a few values, as the chunks of a stream do.
 * It learns a pattern with holes for those values, and fills them into the object it returned before.
 * So a result holds only until the next call. At a million events it halves the time of `inspect` (0.86 s, not 1.61 s).
 */
export class RepeatParser {
  private readonly templates: Template[] = [];
  private readonly shapes = new Map<string, Shape>();
  private misses = 0;
  private hits = 0;
  private missesPerLesson = MISSES_PER_LESSON;
  /** The template that the last text matched, if one did. */
  matched: Template | undefined;

  /** Values inside a member named `unread` are checked but not filled in, so the result holds none of them. */
  constructor(private readonly unread?: string) {}

  /** Undefined if the text is not exactly one JSON value. */
  parse(text: string): unknown {
    this.matched = undefined;
    if (text.length > MAX_TEXT_LENGTH) return parseJson(text);
    const { templates } = this;
    for (let at = 0; at < templates.length; at++) {
      const template = templates[at] as Template;
      const match = template.pattern.exec(text);
      if (match === null) continue;
      if (at > 0) templates.unshift(...templates.splice(at, 1));
      this.hits++;
      this.matched = template;
      return fill(template, match);
    }
    const value = parseJson(text);
    if (value !== undefined && ++this.misses > this.missesPerLesson) this.learn(text);
    return value;
  }

  private learn(text: string): void {
    // Odd places hold the strings and numbers, even places all between them.
    const tokens = text.split(TOKEN);
    tokens.push((tokens.pop() as string).replace(/ +(?=\}|$)/g, ""));
    const isValue = (at: number): boolean => at % 2 === 1 && !/^\s*:/.test(tokens[at + 1] as string);
    const name = tokens.map((token, at) => (isValue(at) ? patternOf(token) : token)).join("");
    const shape = this.shapes.get(name);
    if (!shape) {
      if (this.shapes.size === MAX_SHAPES) this.rest(true);
      this.shapes.set(name, { tokens, varies: [] });
      return;
    }
    shape.varies = tokens.map((token, at) => shape.varies[at] === true || token !== shape.tokens[at]);
    shape.tokens = tokens;
    const template = compile(shape, this.unread);
    if (template && this.templates.unshift(template) > MAX_TEMPLATES) this.templates.pop();
    this.rest(false);
  }

  /** Streams that defeat every pattern are studied ever more rarely. */
  private rest(forgetShapes: boolean): void {
    if (forgetShapes) this.shapes.clear();
    this.missesPerLesson = this.hits > this.misses ? MISSES_PER_LESSON : Math.ceil(this.missesPerLesson * 1.5);
    this.misses = 0;
    this.hits = 0;
  }
}

function patternOf(token: string): string {
  return FIRST_CHARACTERS[token[0] as string] ?? NUMBER;
}

function compile({ tokens, varies }: Shape, unread: string | undefined): Template | undefined {
  const sources = tokens.filter((_, at) => varies[at]);
  if (sources.length > MAX_HOLES || tokens.some((token) => token.includes("\\u0000"))) return undefined;
  // Parsing the text with a mark in each hole shows where in the value each hole lands.
  let count = 0;
  const value: unknown = JSON.parse(
    `[${tokens.map((token, at) => (varies[at] ? `"\\u0000${count++}"` : token)).join("")}]`,
  );
  const holes: Template["holes"] = Array.from(sources, () => undefined);
  const skipped = new Set<number>();
  const pending: [Container, isUnread: boolean][] = [[value as Container, false]];
  for (const [parent, isUnread] of pending) {
    for (const [key, member] of Object.entries(parent)) {
      if (typeof member === "object" && member !== null)
        pending.push([member as Container, isUnread || key === unread]);
      else if (typeof member === "string" && member[0] === "\0") {
        const hole = Number(member.slice(1));
        holes[hole] = { parent, key, read: readerOf(sources[hole] as string) };
        if (isUnread) skipped.add(hole);
        parent[key] = null;
      }
    }
  }
  count = 0;
  const pattern = tokens.map((token, at) =>
    varies[at] ? `(${skipped.has(count++) ? "?:" : ""}${patternOf(token)})` : toLiteralPattern(token),
  );
  // Anthropic pads each payload with spaces around its last braces.
  pattern.push(`${(pattern.pop() as string).replaceAll("\\}", " *\\}")} *`);
  return {
    pattern: new RegExp(`^${pattern.join("")}$`),
    parts: pattern,
    holes: holes.filter((_, at) => !skipped.has(at)),
    value,
  };
}

function readerOf(token: string): Hole["read"] {
  if (token[0] === '"') return token.length > LONGEST_COPIED_SLICE + 2 ? createIdReader() : readString;
  return token[0] === "[" ? readIntegers : readNumber;
}

/** A long string, such as an id, is mostly the same as in the text before. */
function createIdReader(): Hole["read"] {
  let last = "";
  let text = "";
  return (source) => {
    if (source !== last) text = readString(source);
    last = source;
    return text;
  };
}

export function readString(source: string): string {
  // A longer slice would keep its whole chunk alive for as long as the text is kept.
  if (source.length > LONGEST_COPIED_SLICE + 2) return JSON.parse(source);
  for (let at = 1; at < source.length; at++) if (source[at] === "\\") return readEscaped(source);
  return source.slice(1, -1);
}

/** The same few tokens, such as a quote or a line break, come again and again. */
function readEscaped(source: string): string {
  let text = unescaped.get(source);
  if (text === undefined) {
    text = JSON.parse(source) as string;
    if (unescaped.size < MAX_UNESCAPED) unescaped.set(JSON.stringify(text), text);
  }
  return text;
}

/** A count is quicker added up here than handed to `Number`. */
export function readNumber(source: string, start = 0, end = source.length): number {
  let count = 0;
  for (let at = start; at < end; at++) {
    const digit = source.charCodeAt(at) - 0x30;
    if (digit < 0 || digit > 9 || at - start === EXACT_DIGITS) return Number(source.slice(start, end));
    count = count * 10 + digit;
  }
  return count;
}

function readIntegers(source: string): number[] {
  const integers: number[] = [];
  let integer = 0;
  for (let at = 1; at < source.length; at++) {
    const digit = source.charCodeAt(at) - 0x30;
    if (digit >= 0 && digit <= 9) integer = integer * 10 + digit;
    else if (source[at] !== " ") {
      integers.push(integer);
      integer = 0;
    }
  }
  return integers;
}

function fill({ holes, value }: Template, match: RegExpExecArray): unknown {
  for (let at = 0; at < holes.length; at++) {
    const hole = holes[at];
    if (hole) hole.parent[hole.key] = hole.read(match[at + 1] as string);
  }
  return (value as unknown[])[0];
}
