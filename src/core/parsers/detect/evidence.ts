import { type Marker, spellings } from "../format";

/** A text to be identified. Formats share most of their markers, so each is searched for only once. */
export class Evidence {
  /** Where the text begins, after white space. */
  readonly start: number;
  private readonly indexes = new Map<string, number>();

  constructor(readonly text: string) {
    this.start = text.length - text.trimStart().length;
  }

  /** The marker's first occurrence that is not quoted in backticks; Infinity if there is none. */
  indexOf(marker: Marker): number {
    return Math.min(...spellings(marker).map((spelling) => this.search(spelling)));
  }

  has(marker: Marker): boolean {
    return Number.isFinite(this.indexOf(marker));
  }

  /** Whether the marker is the first thing from `offset` on, after white space. */
  hasAt(marker: Marker, offset = this.start): boolean {
    const rest = this.text.slice(offset).trimStart();
    return spellings(marker).some((spelling) => rest.startsWith(spelling));
  }

  /** The offset just after the marker's first occurrence. */
  endOf(marker: Marker): number {
    return Math.min(...spellings(marker).map((spelling) => this.search(spelling) + spelling.length));
  }

  private search(spelling: string): number {
    const { text, indexes } = this;
    let index = indexes.get(spelling);
    if (index === undefined) {
      index = text.indexOf(spelling);
      while (index > 0 && text[index - 1] === "`" && text[index + spelling.length] === "`") {
        index = text.indexOf(spelling, index + 1);
      }
      indexes.set(spelling, index);
    }
    return index < 0 ? Number.POSITIVE_INFINITY : index;
  }
}
