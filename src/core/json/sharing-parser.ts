import { memoizeByItem } from "../util/memo";
import { copyText } from "../util/words";
import { PieceCache } from "./piece-cache";
import { PLAIN, type Syntax } from "./syntax";
import type { JsonObject } from "./values";
import { asObject, parseJson } from "./values";

/** A shorter text is parsed sooner than it is looked up. */
export const MIN_SHARED_LENGTH = 4096;
const MAX_MEMBERS = 64;
const STEADY = { lists: 8, missesPerList: 16 };
/** JSON has only this one way to write the character. */
const STAND_IN = { value: "\0", escape: "\\u0000" };

/** The objects that may come again in a later request, and those that were read from them. */
const shared = new WeakSet<object>();

export interface Parsed<Value> {
  value: Value;
  /** Its JSON text. That of an object is made of its parts' texts, and V8 joins those only if it is read. */
  text: string;
}

/**
 * `JSON.parse` for objects that repeat each other, as an agent's requests do. A member, or an item of a member's list,
 * that was seen before under the same name is the same value again. So `memoizeShared` can skip all work on it.
 * The results must never be changed.
 */
export class SharingParser {
  private readonly caches = new Map<string, PieceCache<Parsed<unknown>>>();
  private readonly steadyLists: Parsed<unknown>[] = [];
  private misses = 0;

  /** `steadyMember` names a list that even short, unrelated texts repeat. It needs the plain syntax. */
  constructor(
    private readonly syntax: Syntax = PLAIN,
    private readonly steadyMember?: string,
  ) {}

  /** Undefined if the text is not exactly one JSON value. */
  parse(source: string): unknown {
    if (source.length < MIN_SHARED_LENGTH) return this.parseAroundMember(source) ?? this.parsePiece(source)?.value;
    const parsed = this.parseObjectAt(source, 0);
    return parsed?.end === source.length ? parsed.value : this.parsePiece(source)?.value;
  }

  /** Shares only `steadyMember`, and parses the text without it. Undefined for anything unusual. */
  private parseAroundMember(source: string): JsonObject | undefined {
    const { steadyMember: name } = this;
    const at = name === undefined ? -1 : source.indexOf(`"${name}":`);
    if (name === undefined || at < 0 || source.includes(STAND_IN.escape)) return undefined;
    const afterColon = at + name.length + '"":'.length;
    const start = source[afterColon] === " " ? afterColon + 1 : afterColon;
    const piece = source[start] === "[" ? this.findSteadyList(source, start) : undefined;
    if (!piece) return undefined;
    const value = asObject(
      parseJson(`${source.slice(0, start)}"${STAND_IN.escape}"${source.slice(start + piece.text.length)}`),
    );
    // The name may have been that of an inner member.
    return value[name] === STAND_IN.value ? Object.assign(value, { [name]: piece.value }) : undefined;
  }

  /** Few lists are kept, and few are learnt, so that lists that never recur cost next to nothing. */
  private findSteadyList(source: string, start: number): Parsed<unknown> | undefined {
    const { steadyLists } = this;
    const known = steadyLists.find(({ text }) => source.slice(start, start + text.length) === text);
    if (known || ++this.misses % STEADY.missesPerList !== 0) return known;
    const end = this.syntax.findValueEnd(source, start);
    const list = end === undefined ? undefined : this.parsePiece(copyText(source.slice(start, end)));
    markShared(list?.value);
    if (list && steadyLists.unshift(list) > STEADY.lists) steadyLists.pop();
    return list;
  }

  /** Undefined for anything unusual, valid or not. */
  parseObjectAt(source: string, start: number): (Parsed<JsonObject> & { end: number }) | undefined {
    const { memberStart, afterItem, objectEnd, decode } = this.syntax;
    const members: [string, unknown][] = [];
    let text = "";
    let at = start;
    for (;;) {
      const close = at > start ? matchAt(objectEnd, source, at)?.[0] : undefined;
      if (close) return { value: Object.fromEntries(members), text: text + decode(close), end: at + close.length };
      const [head = "", name, opensList] = matchAt(memberStart, source, at) ?? [];
      if (name === undefined || head.includes("{") !== (at === start)) return undefined;
      const cache = this.cacheFor(name);
      const items: unknown[] = [];
      cache.begin(source);
      at += head.length;
      // A slice would keep the whole source in memory.
      text += copyText(decode(head) ?? "");
      for (let isLast = false; !isLast; ) {
        const piece = cache.read(source, at);
        if (!piece) return undefined;
        items.push(piece.value.value);
        at += piece.text.length;
        const isCompact = source[at] === "," && source[at + 1] === "{";
        const separator = !opensList ? "" : isCompact ? "," : matchAt(afterItem, source, at)?.[0];
        if (separator === undefined) return undefined;
        at += separator.length;
        text += piece.value.text + (separator.length > 1 ? decode(separator) : separator);
        isLast = !opensList || (!isCompact && separator.endsWith("]"));
      }
      members.push([name, opensList ? items : items[0]]);
    }
  }

  private parsePiece(source: string): Parsed<unknown> | undefined {
    const text = this.syntax.decode(source) ?? "";
    const value = parseJson(text);
    return value === undefined ? undefined : { value, text };
  }

  private cacheFor(name: string): PieceCache<Parsed<unknown>> {
    let cache = this.caches.get(name);
    if (!cache) {
      if (this.caches.size === MAX_MEMBERS) this.caches.clear();
      cache = new PieceCache(this.syntax.findValueEnd, (piece) => {
        const parsed = this.parsePiece(piece);
        markShared(parsed?.value);
        return parsed;
      });
      this.caches.set(copyText(name), cache);
    }
    return cache;
  }
}

function markShared(value: unknown): void {
  for (const item of Array.isArray(value) ? value : [value])
    if (typeof item === "object" && item !== null) shared.add(item);
}

/** Keeps the result for each part that requests share. The parts of a short request never recur, so none is kept. */
export function memoizeShared<Item extends object, Value extends object | number | string>(
  compute: (item: Item) => Value,
): (item: Item) => Value {
  const isShared = (item: Item): boolean => shared.has(item);
  return memoizeByItem((item) => {
    const value = compute(item);
    if (isShared(item)) markShared(value);
    return value;
  }, isShared);
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/**
 * Makes a test of a parsed object from a test of its parts: its members, and the items of its members' lists.
 * A shared part that has passed is not tested again.
 */
export function createPartTest<Rest extends unknown[]>(
  test: (part: unknown, path: (string | number)[], ...rest: Rest) => boolean,
): (value: JsonObject, ...rest: Rest) => boolean {
  const passed = new WeakSet<object>();
  return (value, ...rest) => {
    const passes = (part: unknown, name: string, at?: number): boolean => {
      if (passed.has(part as object)) return true;
      if (!test(part, at === undefined ? [name] : [name, at], ...rest)) return false;
      if (shared.has(part as object)) passed.add(part as object);
      return true;
    };
    for (const name of Object.keys(value)) {
      const member = value[name];
      if (!(Array.isArray(member) ? member.every((item, at) => passes(item, name, at)) : passes(member, name)))
        return false;
    }
    return true;
  };
}
