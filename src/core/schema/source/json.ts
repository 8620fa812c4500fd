import { createScanner } from "jsonc-parser";
import { describeFault } from "../../json/scanner";
import { type JsonNode, JsonTree } from "../../json/tree";
import { asArray, asObject, MAX_NESTING } from "../../json/values";
import { MAX_VALUES, SYNTAX, TOO_DEEP, TOO_LARGE, TOO_MANY } from "../rules/file";
import { type Entry, NOTHING, SourceError, type SourceNode } from "./tree";

/** Reads JSON, with comments and trailing commas. */
export function readJson(text: string): SourceNode {
  let plain = text;
  let tree = new JsonTree(plain).update();
  if (tree.scanner.fault) {
    plain = blankExtras(text);
    tree = new JsonTree(plain).update();
  }
  const { fault, status, depth } = tree.scanner;
  if (depth > MAX_NESTING) throw new SourceError(TOO_LARGE, TOO_DEEP, 0);
  if (tree.countAt(text.length) > MAX_VALUES) throw new SourceError(TOO_LARGE, TOO_MANY, 0);
  if (fault) throw new SourceError(SYNTAX, `This is not JSON: ${describeFault(fault)}.`, fault.offset);
  if (status === "open") throw new SourceError(SYNTAX, "The text stops inside its JSON.", text.trimEnd().length);
  return status === "empty" ? NOTHING : new LazyNode({ plain, tree }, 0, tree.node(0), JSON.parse(plain));
}

/** Puts spaces in place of comments and trailing commas, so that every offset still holds. */
function blankExtras(text: string): string {
  const scanner = createScanner(text);
  const parts: string[] = [];
  let previous = { token: "", at: 0, followsValue: false };
  while (scanner.getPosition() < text.length) {
    scanner.scan();
    const token = text.slice(scanner.getTokenOffset(), scanner.getPosition());
    const isComment = /^\/[/*]/.test(token) && !scanner.getTokenError();
    const at = parts.push(isComment ? " ".repeat(token.length) : token) - 1;
    if (isComment || token.trim() === "") continue;
    if (/^[\]}]/.test(token) && previous.token === "," && previous.followsValue) parts[previous.at] = " ";
    previous = { token, at, followsValue: !/^[[{]/.test(previous.token) };
  }
  return parts.join("");
}

/** Makes its entries when they are first asked for: a check needs the places of only a few values. */
class LazyNode implements SourceNode {
  readonly start: number;
  readonly end: number;
  private readonly isContainer: boolean;
  private made: Entry[] | undefined;

  constructor(
    private readonly source: { plain: string; tree: JsonTree },
    private readonly id: number,
    { kind, start, end }: JsonNode,
    readonly value: unknown,
  ) {
    this.start = start;
    this.end = Math.min(end, source.plain.length);
    this.isContainer = kind === "object" || kind === "array";
  }

  get entries(): Entry[] | undefined {
    if (this.isContainer) this.made ??= this.makeEntries();
    return this.made;
  }

  private makeEntries(): Entry[] {
    const { plain, tree } = this.source;
    const children: [number, JsonNode][] = [];
    for (let id = this.id + 1, past = tree.countAt(this.end); id < past; ) {
      const child = tree.node(id);
      children.push([id, child]);
      id = tree.countAt(child.end);
    }
    const lastIds = new Map(children.map(([id, { key }]) => [key, id]));
    return children.map(([id, child], at) => {
      const { key = 0, start } = child;
      if (typeof key === "number") {
        return { start, headEnd: start, node: new LazyNode(this.source, id, child, asArray(this.value)[key]) };
      }
      // Of two members with one name, only the last has a value.
      const value = lastIds.get(key) === id ? asObject(this.value)[key] : undefined;
      return {
        start: plain.indexOf('"', children[at - 1]?.[1].end ?? this.start),
        headEnd: plain.lastIndexOf('"', start - 1) + 1,
        key,
        node: new LazyNode(this.source, id, child, value),
      };
    });
  }
}
