import type { JsonKind } from "../../json/scanner";
import { formatPath, type Sliceable } from "../../json/tree";
import { truncate } from "../../util/words";
import type { Path } from "../types";

/** How many characters of a value or a name a message shows. */
export const SHOWN_LENGTH = 60;

/** What a keyword can wait for. */
interface Watcher {
  /** A member's name is complete. */
  name?(name: string): void;
  /** A member or an item begins. */
  child?(child: Value): void;
  /** The next UTF-16 unit of a string, unescaped. Returns whether it wants more. */
  unit?(unit: string): boolean;
  close?(): void;
}

/** One value of the text being checked, from its first character on. */
export class Value {
  /** Infinity while unfinished. */
  end = Number.POSITIVE_INFINITY;
  /** Members or items begun so far. */
  size = 0;
  /** The offset at which each member's name was complete. */
  names: Map<string, number> | undefined;
  watchers: Watcher[] = [];
  private parsedValue: unknown;

  constructor(
    private readonly text: Sliceable,
    readonly kind: JsonKind,
    readonly start: number,
    readonly parent: Value | undefined,
    readonly key: string | number,
  ) {}

  get wantsUnits(): boolean {
    return this.kind === "string" && this.watchers.some((watcher) => watcher.unit);
  }

  /** Only for a finished value, or for `true`, `false` and `null`, which are known from their first character. */
  get parsed(): unknown {
    if (this.kind === "null") return null;
    if (this.kind === "boolean") return this.text.slice(this.start, this.start + 1) === "t";
    this.parsedValue ??= JSON.parse(this.text.slice(this.start, this.end));
    return this.parsedValue;
  }

  get path(): Path {
    const path: (string | number)[] = [];
    for (let value: Value = this; value.parent; value = value.parent) path.push(value.key);
    return path.reverse();
  }

  /** The start of the value as written, on one line. */
  get excerpt(): string {
    if (this.kind === "null" || this.kind === "boolean") return String(this.parsed);
    const end = Math.min(this.end, this.text.length, this.start + SHOWN_LENGTH + 1);
    const written = this.text.slice(this.start, end).replace(/\s*[\r\n]\s*/g, " ");
    return truncate(written, SHOWN_LENGTH) + (end < this.end && written.length <= SHOWN_LENGTH ? "…" : "");
  }

  addName(name: string, offset: number): void {
    this.names ??= new Map();
    if (!this.names.has(name)) this.names.set(name, offset);
    for (const watcher of this.watchers) watcher.name?.(name);
  }

  /** Begins the member of that name, or the next item. */
  addChild(kind: JsonKind, start: number, name: string): Value {
    const child = new Value(this.text, kind, start, this, this.kind === "array" ? this.size : name);
    this.size++;
    for (const watcher of this.watchers) watcher.child?.(child);
    return child;
  }

  addUnit(unit: string): void {
    for (const watcher of this.watchers) if (watcher.unit?.(unit) === false) watcher.unit = undefined;
  }

  close(end: number): void {
    this.end = end;
    for (const watcher of this.watchers) watcher.close?.();
    this.watchers = [];
    this.parsedValue = undefined;
  }
}

/** A path for a message, with long names truncated. */
export function formatValuePath(path: Path): string {
  return formatPath(path.map((key) => (typeof key === "string" ? truncate(key, SHOWN_LENGTH) : key)));
}
