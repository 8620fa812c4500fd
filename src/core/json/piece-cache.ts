import { copyText } from "../util/words";

/** How many characters of pieces are kept, unless a few texts like the current one need more. */
const CACHE_CHARACTERS = 2_000_000;

export interface Piece<Value> {
  readonly text: string;
  readonly value: Value;
  /** The piece that followed it last time. */
  next?: Piece<Value>;
}

/**
 * Remembers the parsed pieces of recent texts, and their order. Each request of an agent repeats the one before,
 * so nearly every piece is found by one string comparison, without a search for its end.
 */
export class PieceCache<Value> {
  private readonly pieces = new Map<string, Piece<Value>>();
  private first: Piece<Value> | undefined;
  private last: Piece<Value> | undefined;
  private size = 0;

  /** `findEnd` and `parse` give undefined where no valid piece starts. */
  constructor(
    private readonly findEnd: (text: string, start: number) => number | undefined,
    private readonly parse: (piece: string) => Value | undefined,
  ) {}

  /** Call it before the first piece of each text. */
  begin(text: string): void {
    this.last = undefined;
    if (this.size <= Math.max(CACHE_CHARACTERS, 4 * text.length)) return;
    this.pieces.clear();
    this.first = undefined;
    this.size = 0;
  }

  read(text: string, start: number): Piece<Value> | undefined {
    const expected = this.last ? this.last.next : this.first;
    // Comparing slices is many times quicker than `startsWith`.
    const isExpected = expected && text.slice(start, start + expected.text.length) === expected.text;
    const piece = isExpected ? expected : this.find(text, start);
    if (!piece) return undefined;
    if (this.last) this.last.next = piece;
    else this.first = piece;
    this.last = piece;
    return piece;
  }

  private find(text: string, start: number): Piece<Value> | undefined {
    const end = this.findEnd(text, start);
    if (end === undefined) return undefined;
    const source = copyText(text.slice(start, end));
    const known = this.pieces.get(source);
    if (known) return known;
    const value = this.parse(source);
    if (value === undefined) return undefined;
    const piece = { text: source, value };
    this.pieces.set(source, piece);
    // A small piece takes more room than its text.
    this.size += source.length + 200;
    return piece;
  }
}

const MIN_PIECE_LENGTH = 512;
const MAX_PIECE_LENGTH = 16_000;

/**
 * Cuts any text after a closing brace or a space, so that equal stretches of two texts soon give equal pieces.
 * Neither character is ever part of an escape, a surrogate pair or a longer UTF-8 sequence.
 */
export function findCut(text: string, start: number): number | undefined {
  const from = start + MIN_PIECE_LENGTH;
  const near = text.slice(from, start + MAX_PIECE_LENGTH);
  const brace = near.indexOf("},");
  const cut =
    brace >= 0 ? from + brace : text.indexOf(from + near.length < text.length ? " " : "}", from + near.length);
  return cut < 0 ? undefined : cut + 1;
}
