import { EVENT_ID, type MappingEvent, SCALAR_STYLE, type ScalarEvent, type SequenceEvent } from "js-yaml";
import { type Anchored, YamlWalker } from "../../json/yaml";
import { decodeBase64, MEBIBYTE } from "../../util/bytes";
import { UserError } from "../../util/errors";
import { countLineBreaks } from "../lines";

/** Aliases of aliases multiply, so a few lines could stand for gigabytes. */
const MAX_ALIASED_SIZE = 16 * MEBIBYTE;

export type Anchors = Map<string, Anchored<unknown>>;

/** YAML as plain data that remembers where it stood. No tag but `binary` has a meaning. */
export class YamlDocument extends YamlWalker<unknown> {
  readonly value: unknown;
  private readonly places = new Map<unknown, ScalarEvent | MappingEvent | SequenceEvent>();

  /** An alias may point into another entry of the cassette, so `anchors` outlives the document. */
  constructor(text: string, anchors: Anchors) {
    super(text, anchors);
    [this.value] = this.readDocuments();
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

  protected readAlias(_start: number, _end: number, anchored: Anchored<unknown> | undefined): unknown {
    if (!anchored) throw new UserError("It has a YAML alias whose anchor is missing.");
    if (this.size <= this.text.length + MAX_ALIASED_SIZE) return anchored.value;
    throw new UserError(`Its YAML aliases stand for over ${MAX_ALIASED_SIZE / MEBIBYTE} MiB, which is the limit.`);
  }

  protected readScalar(event: ScalarEvent, scalar: unknown, tag: string): unknown {
    const isText = typeof scalar === "string";
    if (isText) this.size += scalar.length;
    const value = isText && tag.endsWith("binary") ? decodeBinary(scalar) : scalar;
    this.places.set(value, event);
    return value;
  }

  protected readCollection(event: MappingEvent | SequenceEvent): unknown {
    const isMapping = event.type === EVENT_ID.MAPPING;
    const items: unknown[] = [];
    while (this.hasEntry()) items.push(isMapping ? [this.readValue(), this.readValue()] : this.readValue());
    const value = isMapping ? Object.fromEntries(items as [string, unknown][]) : items;
    this.places.set(value, event);
    return value;
  }
}

/** A file that is cut off may end inside a group of four characters. */
function decodeBinary(text: string): Uint8Array {
  const bytes = decodeBase64(text) ?? decodeBase64(text.trimEnd().slice(0, -1));
  if (!bytes) throw new UserError("It has a binary value that is not valid base64.");
  return bytes;
}
