import {
  CHOMPING_MODE,
  COLLECTION_STYLE,
  CORE_SCHEMA,
  constructFromEvents,
  EVENT_ID,
  type Event,
  getScalarValue,
  type MappingEvent,
  mergeTag,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
  YAMLException,
} from "js-yaml";
import { asArray, asObject, MAX_NESTING } from "../../json/values";
import { MAX_VALUES, SYNTAX, TOO_DEEP, TOO_LARGE, TOO_MANY } from "../rules/file";
import { type Entry, NOTHING, SourceError, type SourceNode } from "./tree";

const SCHEMA = CORE_SCHEMA.withTags(mergeTag);
/** What can stand between two tokens that the parser reports. */
const FILLER = /(?:[\s,:]+|#.*)*/y;

/** Reads YAML. Several documents count as one list. */
export function readYaml(text: string): SourceNode {
  try {
    const events = parseEvents(text, { maxDepth: MAX_NESTING });
    const values = constructFromEvents(events, { source: text, schema: SCHEMA, maxTotalMergeKeys: MAX_VALUES });
    const nodes = new Placer(text, events).documents(values).filter(({ value }) => value !== null);
    if (nodes.length <= 1) return nodes[0] ?? NOTHING;
    const entries = nodes.map((node) => ({ start: node.start, headEnd: node.start, node }));
    return { start: 0, end: text.length, value: nodes.map(({ value }) => value), entries, block: true };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const offset = Math.min(error.mark?.position ?? 0, text.length);
    if (error.reason.includes("maxDepth")) throw new SourceError(TOO_LARGE, TOO_DEEP, offset);
    throw new SourceError(SYNTAX, `This is not valid YAML: ${error.reason}.`, offset);
  }
}

/** Walks the parser's events beside the values built from them, and works out the spans that events leave open. */
class Placer {
  private next = 0;
  /** The end of the last token placed. */
  private cursor = 0;
  /** Values so far, with aliases expanded. */
  private count = 0;
  private readonly anchors = new Map<string, { node: SourceNode; size: number } | undefined>();

  constructor(
    private readonly text: string,
    private readonly events: readonly Event[],
  ) {}

  documents(values: readonly unknown[]): SourceNode[] {
    return values.map((value) => {
      this.next++;
      const node = this.node(value);
      this.next++;
      return node;
    });
  }

  private node(value: unknown): SourceNode {
    const event = this.events[this.next++] as Exclude<Event, { type: typeof EVENT_ID.POP | typeof EVENT_ID.DOCUMENT }>;
    const name = event.anchorStart < 0 ? undefined : this.text.slice(event.anchorStart, event.anchorEnd);
    const before = this.count;
    if (event.type === EVENT_ID.ALIAS) {
      const anchor = this.anchors.get(name ?? "");
      // An anchor that is still open would make the value endless.
      this.grow(anchor?.size ?? Number.POSITIVE_INFINITY, event.anchorStart - 1);
      this.cursor = event.anchorEnd;
      return { start: event.anchorStart - 1, end: event.anchorEnd, value, anchor: anchor?.node };
    }
    if (name !== undefined) this.anchors.set(name, undefined);
    this.cursor = Math.max(this.cursor, event.anchorEnd, event.tagEnd);
    this.grow(1, this.cursor);
    const node = event.type === EVENT_ID.SCALAR ? this.scalar(event, value) : this.collection(event, value);
    this.cursor = node.end;
    if (name !== undefined) this.anchors.set(name, { node, size: this.count - before });
    return node;
  }

  private grow(values: number, offset: number): void {
    this.count += values;
    if (this.count > MAX_VALUES) throw new SourceError(TOO_LARGE, TOO_MANY, offset);
  }

  private scalar({ style, chomping, valueStart, valueEnd }: ScalarEvent, value: unknown): SourceNode {
    if (valueStart < 0) {
      const end = this.cursor + (/^[ \t]*:/.exec(this.text.slice(this.cursor, this.cursor + 80))?.[0].length ?? 0);
      return { start: end, end, value, block: true };
    }
    if (style === SCALAR_STYLE.PLAIN) return { start: valueStart, end: valueEnd, value };
    if (style < SCALAR_STYLE.LITERAL_BLOCK) return { start: valueStart - 1, end: valueEnd + 1, value };
    // It ends with its last line, not with the break after it.
    const trailing = chomping === CHOMPING_MODE.KEEP ? /\r?\n$/ : /(?<![\r\n] *)[\r\n][\r\n ]*$/;
    const content = this.text.slice(valueStart - 1, valueEnd).replace(trailing, "");
    return { start: valueStart - 1, end: valueStart - 1 + content.length, value, block: true };
  }

  private collection(event: MappingEvent | SequenceEvent, value: unknown): SourceNode {
    const block = event.style === COLLECTION_STYLE.BLOCK;
    const bracketed = !block && "[{".includes(this.text.charAt(event.start));
    const entries: Entry[] = [];
    this.cursor = event.start + Number(bracketed);
    while (this.events[this.next]?.type !== EVENT_ID.POP) {
      const isMapping = event.type === EVENT_ID.MAPPING;
      entries.push(isMapping ? this.member(value) : this.item(asArray(value)[entries.length], block));
    }
    this.next++;
    const node = { start: event.start, end: bracketed ? this.nextToken() + 1 : this.cursor, value, entries, block };
    if (!entries.some(({ key }) => key === "<<")) return node;
    const own = new Set(entries.map(({ key }) => key));
    return { ...node, merged: new Map(Object.entries(asObject(value)).filter(([key]) => !own.has(key))) };
  }

  private member(holder: unknown): Entry {
    const event = this.events[this.next];
    const written = event?.type === EVENT_ID.SCALAR ? getScalarValue(this.text, event) : "";
    const members = asObject(holder);
    // A key such as 1.0 or ~ is stored under the text of its value.
    const isVerbatim = written === "<<" || Object.hasOwn(members, written);
    const key = isVerbatim ? written : String(SCHEMA.resolveImplicitScalarTag(written).value);
    const { start, end } = this.node(key);
    return { start, headEnd: end, key, node: this.node(members[key]) };
  }

  private item(value: unknown, block: boolean): Entry {
    const start = this.nextToken();
    const headEnd = start + Number(block);
    this.cursor = headEnd;
    return { start, headEnd, node: this.node(value) };
  }

  private nextToken(): number {
    FILLER.lastIndex = this.cursor;
    FILLER.test(this.text);
    return FILLER.lastIndex;
  }
}
