import { CORE_SCHEMA, EVENT_ID, type Event, getScalarValue, parseEvents, SCALAR_STYLE } from "js-yaml";
import { MAX_NESTING } from "../../json/values";
import { decodeBase64, MEBIBYTE } from "../../util/bytes";
import { UserError } from "../../util/errors";
import { countLineBreaks } from "../lines";

/** Aliases of aliases multiply, so a few lines could stand for gigabytes. */
const MAX_ALIASED_SIZE = 16 * MEBIBYTE;

type Node = Extract<Event, { tagStart: number }>;
type Scalar = Extract<Event, { valueStart: number }>;

/** Each anchor's value, and its size with every alias written out. */
export type Anchors = Map<string, { value: unknown; size: number }>;

/**
 * YAML as plain data that remembers where it stood. No tag but `binary` has a meaning.
 * The schema reader's walker cannot serve here: it needs the library's own values for a whole file, and a cassette
 * has Python's tags, is parsed one entry at a time, and has aliases that point into other entries.
 */
export class YamlDocument {
  readonly value: unknown;
  private readonly events: Event[];
  private readonly places = new Map<unknown, Node>();
  /** The first event only opens the document. */
  private next = 1;
  private size = 0;

  constructor(
    private readonly text: string,
    private readonly anchors: Anchors,
  ) {
    this.events = parseEvents(text, { maxDepth: MAX_NESTING });
    this.value = this.readValue();
  }

  /** For each line of a value's text, how many lines below the document's first it begins. */
  linesOf(value: unknown): number[] {
    const node = this.places.get(value);
    if (!node) return [0];
    const isScalar = node.type === EVENT_ID.SCALAR;
    const first = countLineBreaks(this.text, 0, isScalar ? node.valueStart : node.start);
    const lines = [first];
    if (!isScalar || typeof value !== "string") return lines;
    for (const [index, line] of this.text.slice(node.valueStart, node.valueEnd).split("\n").entries()) {
      if (node.style === SCALAR_STYLE.LITERAL_BLOCK || line.trim() === "") lines.push(first + index + 1);
      else if (node.style === SCALAR_STYLE.DOUBLE_QUOTED) {
        for (const [, letter, atEnd] of line.matchAll(/\\(.)(\\?\r?$)?/g)) {
          if (letter === "n") lines.push(first + index + (atEnd ? 1 : 0));
        }
      }
    }
    return lines;
  }

  private readValue(): unknown {
    const event = this.events[this.next++] as Node | Extract<Event, { type: typeof EVENT_ID.ALIAS }>;
    const anchor = this.text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.readAlias(anchor);
    const sizeBefore = this.size++;
    const value = event.type === EVENT_ID.SCALAR ? this.readScalar(event) : this.readCollection(event);
    if (anchor) this.anchors.set(anchor, { value, size: this.size - sizeBefore });
    this.places.set(value, event);
    return value;
  }

  private readAlias(anchor: string): unknown {
    const target = this.anchors.get(anchor);
    if (!target) throw new UserError("It has a YAML alias whose anchor is missing.");
    this.size += target.size;
    if (this.size <= this.text.length + MAX_ALIASED_SIZE) return target.value;
    throw new UserError(`Its YAML aliases stand for over ${MAX_ALIASED_SIZE / MEBIBYTE} MiB, which is the limit.`);
  }

  private readScalar(scalar: Scalar): unknown {
    const text = getScalarValue(this.text, scalar);
    const tag = this.text.slice(scalar.tagStart, scalar.tagEnd);
    this.size += text.length;
    if (tag.endsWith("binary")) return decodeBinary(text);
    return scalar.style === SCALAR_STYLE.PLAIN && !tag ? CORE_SCHEMA.resolveImplicitScalarTag(text).value : text;
  }

  private readCollection({ type }: Node): unknown {
    const isMapping = type === EVENT_ID.MAPPING;
    const items: unknown[] = [];
    while (this.events[this.next]?.type !== EVENT_ID.POP) {
      items.push(isMapping ? [this.readValue(), this.readValue()] : this.readValue());
    }
    this.next++;
    return isMapping ? Object.fromEntries(items as [string, unknown][]) : items;
  }
}

/** A file that is cut off may end inside a group of four characters. */
function decodeBinary(text: string): Uint8Array {
  const bytes = decodeBase64(text) ?? decodeBase64(text.trimEnd().slice(0, -1));
  if (!bytes) throw new UserError("It has a binary value that is not valid base64.");
  return bytes;
}
