import { copyText } from "../util/words";

/** How many characters of new pieces are kept, unless a few texts like the current one need more. */
const CACHE_CHARACTERS = 2_000_000;
/** Several agents take turns, so a piece that has come again is kept for this many texts, up to this much in all. */
const REPEATED = { texts: 200, characters: 16_000_000 };
/** A small piece takes more room than its text. */
const PIECE_OVERHEAD = 200;

export interface Piece<Value> {
  readonly text: string;
  readonly value: Value;
  /** The piece that followed it last time. */
  next?: Piece<Value>;
  /** The number of the latest text in which it was found again. */
  repeatedIn: number;
}

/**
 * Remembers the parsed pieces of recent texts, and their order. Each request of an agent repeats the one before,
 * so nearly every piece is found by one string comparison, without a search for its end.
 */
export class PieceCache<Value> {
  private readonly pieces = new Map<string, Piece<Value>>();
  private first: Piece<Value> | undefined;
  private last: Piece<Value> | undefined;
  /** Of the pieces that were added since the last eviction. */
  private size = 0;
  private textCount = 0;

  /** `findEnd` and `parse` give undefined where no valid piece starts. */
  constructor(
    private readonly findEnd: (text: string, start: number) => number | undefined,
    private readonly parse: (piece: string) => Value | undefined,
  ) {}

  /** Call it before the first piece of each text. */
  begin(text: string): void {
    this.last = undefined;
    this.textCount++;
    if (this.size > Math.max(CACHE_CHARACTERS, 4 * text.length)) this.evict();
  }

  read(text: string, start: number): Piece<Value> | undefined {
    const expected = this.last ? this.last.next : this.first;
    // Comparing slices is many times quicker than `startsWith`.
    const isExpected = expected && text.slice(start, start + expected.text.length) === expected.text;
    const piece = isExpected ? expected : this.find(text, start);
    if (!piece) return undefined;
    if (isExpected) piece.repeatedIn = this.textCount;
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
    if (known) {
      known.repeatedIn = this.textCount;
      return known;
    }
    const value = this.parse(source);
    if (value === undefined) return undefined;
    const piece = { text: source, value, next: undefined, repeatedIn: 0 };
    this.pieces.set(source, piece);
    this.size += source.length + PIECE_OVERHEAD;
    return piece;
  }

  private evict(): void {
    const since = Math.max(1, this.textCount - REPEATED.texts);
    const repeated = [...this.pieces.values()].filter(({ repeatedIn }) => repeatedIn >= since);
    this.pieces.clear();
    let room = REPEATED.characters;
    for (const piece of repeated.sort((a, b) => b.repeatedIn - a.repeatedIn)) {
      room -= piece.text.length + PIECE_OVERHEAD;
      if (room >= 0) this.pieces.set(piece.text, piece);
    }
    for (const piece of this.pieces.values())
      if (piece.next && !this.pieces.has(piece.next.text)) piece.next = undefined;
    this.first = undefined;
    this.size = 0;
  }
}
