import { type Piece, PieceCache } from "./piece-cache";

const MIN_PIECE_LENGTH = 512;
const MAX_PIECE_LENGTH = 16_000;

/** A place in the caller's storage, in the caller's units. */
export type Span = [start: number, length: number];

/** Stores each stretch of text once, however many requests repeat it. */
export class RepeatedTexts {
  private readonly cache: PieceCache<Span>;

  constructor(store: (piece: string) => Span) {
    this.cache = new PieceCache((text, start) => findCut(text, start) ?? text.length, store);
  }

  /** Stores the new pieces of a text, and returns where all of its pieces lie, in order. */
  add(body: string): Span[] {
    // A body may be joined from parts that all requests share. Slicing it directly would make V8 keep it as one copy.
    const text = ` ${body}`.slice(1);
    const spans: Span[] = [];
    this.cache.begin(text);
    for (let at = 0; at < text.length; ) {
      const { value, text: piece } = this.cache.read(text, at) as Piece<Span>;
      const [start, length] = value;
      const last = spans.at(-1);
      if (last && last[0] + last[1] === start) last[1] += length;
      else spans.push([start, length]);
      at += piece.length;
    }
    return spans;
  }
}

/**
 * Cuts any text after a closing brace or a space, so that equal stretches of two texts soon give equal pieces.
 * Neither character is ever part of an escape, a surrogate pair or a longer UTF-8 sequence.
 */
function findCut(text: string, start: number): number | undefined {
  const from = start + MIN_PIECE_LENGTH;
  const near = text.slice(from, start + MAX_PIECE_LENGTH);
  const brace = near.indexOf("},");
  const cut =
    brace >= 0 ? from + brace : text.indexOf(from + near.length < text.length ? " " : "}", from + near.length);
  return cut < 0 ? undefined : cut + 1;
}
