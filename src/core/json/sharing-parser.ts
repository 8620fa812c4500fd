import { copyText } from "../util/words";
import { PieceCache } from "./piece-cache";
import { JsonScanner } from "./scanner";
import type { JsonObject } from "./values";
import { parseJson } from "./values";

/** A shorter text is parsed sooner than it is looked up. */
const MIN_SHARED_LENGTH = 4096;
const MAX_MEMBERS = 64;
const MEMBER_NAME = /[ \t\r\n]*[{,][ \t\r\n]*"(\w+)"[ \t\r\n]*:[ \t\r\n]*(\[[ \t\r\n]*(?=\{))?/y;
const AFTER_ITEM = /[ \t\r\n]*(?:,[ \t\r\n]*|\])/y;
const END = /[ \t\r\n]*\}[ \t\r\n]*$/y;

/**
 * `JSON.parse` for objects that repeat each other, as an agent's requests do. A member, or an item of a member's list,
 * that was seen before under the same name is the same value again. So `memoizeByItem` can skip all work on it.
 * The results must never be changed.
 */
export class SharingParser {
  private readonly caches = new Map<string, PieceCache<unknown>>();

  /** Undefined if the text is not exactly one JSON value. */
  parse(text: string): unknown {
    return (text.length >= MIN_SHARED_LENGTH && this.parseObject(text)) || parseJson(text);
  }

  /** Undefined for anything unusual, valid or not. */
  private parseObject(text: string): JsonObject | undefined {
    const members: [string, unknown][] = [];
    let at = 0;
    while (members.length === 0 || !matchAt(END, text, at)) {
      const [head = "", name, opensList] = matchAt(MEMBER_NAME, text, at) ?? [];
      if (name === undefined || head.includes("{") !== (at === 0)) return undefined;
      const cache = this.cacheFor(name);
      const items: unknown[] = [];
      cache.begin(text);
      at += head.length;
      for (let isLast = false; !isLast; ) {
        const piece = cache.read(text, at);
        if (!piece) return undefined;
        items.push(piece.value);
        at += piece.text.length;
        const separator = !opensList ? "" : text.startsWith(",{", at) ? "," : matchAt(AFTER_ITEM, text, at)?.[0];
        if (separator === undefined) return undefined;
        at += separator.length;
        isLast = !opensList || separator.endsWith("]");
      }
      members.push([name, opensList ? items : items[0]]);
    }
    return Object.fromEntries(members);
  }

  private cacheFor(name: string): PieceCache<unknown> {
    let cache = this.caches.get(name);
    if (!cache) {
      if (this.caches.size === MAX_MEMBERS) this.caches.clear();
      cache = new PieceCache(findValueEnd, parseJson);
      this.caches.set(copyText(name), cache);
    }
    return cache;
  }
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

function findValueEnd(text: string, start: number): number | undefined {
  const scanner = new JsonScanner();
  const end = scanner.scan(text, start);
  return scanner.status === "complete" ? end : undefined;
}

/**
 * Makes a test of a parsed object from a test of its parts: its members, and the items of its members' lists.
 * A part that has passed is not tested again.
 */
export function createPartTest<Rest extends unknown[]>(
  test: (part: unknown, path: (string | number)[], ...rest: Rest) => boolean,
): (value: JsonObject, ...rest: Rest) => boolean {
  const passed = new WeakSet<object>();
  return (value, ...rest) => {
    const passes = (part: unknown, name: string, at?: number): boolean => {
      const isShared = typeof part === "object" && part !== null;
      if (isShared && passed.has(part)) return true;
      if (!test(part, at === undefined ? [name] : [name, at], ...rest)) return false;
      if (isShared) passed.add(part);
      return true;
    };
    return Object.entries(value).every(([name, member]) =>
      Array.isArray(member) ? member.every((item, at) => passes(item, name, at)) : passes(member, name),
    );
  };
}
