import { Column } from "../util/column";
import { type JsonKind, type JsonListener, JsonScanner } from "./scanner";

const KINDS: readonly JsonKind[] = ["object", "array", "string", "number", "boolean", "null"];
const STILL_OPEN = 2 ** 31 - 1;
export const NO_NODE = -1;

export interface Sliceable {
  readonly length: number;
  slice(start: number, end: number): string;
}

export type JsonPath = readonly (string | number)[];

export interface JsonNode {
  kind: JsonKind;
  /** The member name or array index; undefined at the top. */
  key: string | number | undefined;
  parent: number;
  depth: number;
  start: number;
  /** Infinity while the value is unfinished. */
  end: number;
}

/** Where every value of a growing JSON text lies. Nodes are numbered in order of their first character. */
export class JsonTree implements JsonListener {
  readonly scanner = new JsonScanner(this);
  private readonly kinds = new Column(Int32Array);
  private readonly starts = new Column(Int32Array);
  private readonly ends = new Column(Int32Array);
  private readonly parents = new Column(Int32Array);
  private readonly depths = new Column(Int32Array);
  /** A member's name as a span of the text; for an array item, `keyStarts` holds its index. */
  private readonly keyStarts = new Column(Int32Array);
  private readonly keyEnds = new Column(Int32Array);
  private readonly childCounts: number[] = [];
  private lastPath: JsonPath = [];
  private readonly lastPathIds: number[] = [];
  private current = NO_NODE;
  private keyStart = 0;
  private keyEnd = 0;

  constructor(private readonly text: Sliceable) {}

  /** Scans whatever the text has gained since the last call. */
  update(): this {
    if (!this.scanner.fault) this.scanner.push(this.text.slice(this.scanner.offset, this.text.length));
    return this;
  }

  /** How many values have begun within the first `length` characters. */
  countAt(length: number): number {
    return this.starts.countUpTo(length - 1);
  }

  /** The innermost value still being written after `length` characters, or NO_NODE. */
  openNodeAt(length: number): number {
    if (length === this.scanner.offset) return this.current;
    let id = this.countAt(length) - 1;
    while (id !== NO_NODE && this.isClosedAt(id, length)) id = this.parents.get(id);
    return id;
  }

  /** A number is only known to be over once the character after it has come. */
  isClosedAt(id: number, length: number): boolean {
    return this.ends.get(id) + (KINDS[this.kinds.get(id)] === "number" ? 1 : 0) <= length;
  }

  node(id: number): JsonNode {
    const end = this.ends.get(id);
    return {
      kind: KINDS[this.kinds.get(id)] as JsonKind,
      key: this.keyOf(id),
      parent: this.parents.get(id),
      depth: this.depths.get(id),
      start: this.starts.get(id),
      end: end === STILL_OPEN ? Number.POSITIVE_INFINITY : end,
    };
  }

  /** Neighbouring values share most of their path, so only the steps that differ from the last one asked for are read. */
  pathOf(id: number): JsonPath {
    const { lastPath, lastPathIds } = this;
    const depth = id > 0 ? this.depths.get(id) : 0;
    if (depth === lastPath.length && (depth === 0 || lastPathIds[depth - 1] === id)) return lastPath;
    const path = new Array<string | number>(depth);
    let step = depth - 1;
    for (let at = id; step >= 0 && (step >= lastPath.length || lastPathIds[step] !== at); at = this.parents.get(at)) {
      lastPathIds[step] = at;
      path[step--] = this.keyOf(at) as string | number;
    }
    for (; step >= 0; step--) path[step] = lastPath[step] as string | number;
    this.lastPath = path;
    return path;
  }

  key(start: number, end: number): void {
    this.keyStart = start;
    this.keyEnd = end;
  }

  open(kind: JsonKind, start: number): void {
    const depth = this.childCounts.length;
    const position = depth > 0 ? (this.childCounts[depth - 1] as number)++ : 0;
    this.kinds.push(KINDS.indexOf(kind));
    this.starts.push(start);
    this.ends.push(STILL_OPEN);
    this.parents.push(this.current);
    this.depths.push(depth);
    this.keyStarts.push(this.keyEnd > 0 ? this.keyStart : position);
    this.keyEnds.push(this.keyEnd);
    this.keyEnd = 0;
    this.current = this.kinds.length - 1;
    this.childCounts.push(0);
  }

  close(end: number): void {
    this.ends.set(this.current, end);
    this.current = this.parents.get(this.current);
    this.childCounts.pop();
  }

  private keyOf(id: number): string | number | undefined {
    if (id === 0) return undefined;
    const end = this.keyEnds.get(id);
    if (end === 0) return this.keyStarts.get(id);
    const name = this.text.slice(this.keyStarts.get(id) + 1, end - 1);
    return name.includes("\\") ? JSON.parse(`"${name}"`) : name;
  }
}

/** `$.units[1]`, `$["a b"]`. */
export function formatPath(path: JsonPath): string {
  const steps = path.map((key) =>
    typeof key === "string" && /^[\p{L}_][\p{L}\p{N}_]*$/u.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`,
  );
  return `$${steps.join("")}`;
}

/** `messages[0].content` */
export function formatMemberPath(path: JsonPath): string {
  return formatPath(path).replace(/^\$\.?/, "");
}
