import { literalPattern } from "../util/words";
import { chosenFormats } from "./catalogue";
import type { Formats } from "./format";
import { markupOf } from "./markers";
import type { ParserChoice } from "./types";

/** Pieces of `size` characters, where a surrogate pair is one character. */
export function* cutByCharacters(text: string, size = 1): Generator<string> {
  for (let start = 0, end = 0; start < text.length; start = end) {
    for (let count = 0; count < size && end < text.length; count++) {
      end += (text.codePointAt(end) as number) > 0xffff ? 2 : 1;
    }
    yield text.slice(start, end);
  }
}

/** Words with the white space before them, and each marker of the chosen formats whole: near to a tokenizer's cut. */
export function* cutByWords(text: string, choice: ParserChoice, custom?: Formats): Generator<string> {
  const { reasoning, tool } = chosenFormats(choice, custom);
  const markers = [...markupOf(reasoning), ...markupOf(tool)].sort((a, b) => b.length - a.length).map(literalPattern);
  const parts = markers.length > 0 ? text.split(new RegExp(`(${markers.join("|")})`)) : [text];
  for (const [index, part] of parts.entries()) {
    if (index % 2 === 1) yield part;
    else yield* part.match(/\s*\S+|\s+/g) ?? [];
  }
}
