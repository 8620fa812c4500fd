type Cells = Uint8Array | Int32Array | Uint32Array | Float64Array;

const PAGE_BITS = 14;
const PAGE_CELLS = 1 << PAGE_BITS;
const FEW_CELLS = 128;
const NO_CELLS = new Uint8Array();
const NO_PAGES: Cells[] = [];

/** A page whose values rise evenly, as the numbers of events and lines mostly do. It takes no memory for them. */
class Progression {
  constructor(
    private readonly first: number,
    private readonly step: number,
  ) {}

  static find(page: Cells): Progression | undefined {
    const first = page[0] as number;
    const step = (page[1] as number) - first;
    for (let at = 1; at < page.length; at++) if (page[at] !== first + at * step) return undefined;
    return new Progression(first, step);
  }

  get(index: number): number {
    return this.first + index * this.step;
  }
}

/**
 * A growable list of numbers in typed arrays: a million events cost megabytes, not objects.
 * A long one gains pages, since copying it to grow would leave as much garbage again.
 */
export class Column {
  length = 0;
  /** A short column is a plain array, which is many times cheaper to make. */
  private few: number[] | undefined = [];
  private pages: (Cells | Progression)[] = NO_PAGES;
  private lastPage: Cells = NO_CELLS;
  private capacity = 0;

  constructor(private readonly Type: new (length: number) => Cells) {}

  push(value: number): void {
    if (this.length >= this.capacity) {
      if (this.few && this.length < FEW_CELLS) {
        this.length = this.few.push(value);
        return;
      }
      this.grow();
    }
    this.lastPage[this.length++ & (PAGE_CELLS - 1)] = value;
  }

  /** The index must be below `length`. */
  get(index: number): number {
    if (this.few) return this.few[index] as number;
    const page = this.pages[index >> PAGE_BITS];
    const cell = index & (PAGE_CELLS - 1);
    return page instanceof Progression ? page.get(cell) : (page?.[cell] as number);
  }

  set(index: number, value: number): void {
    if (this.few) this.few[index] = value;
    else this.expand(index >> PAGE_BITS)[index & (PAGE_CELLS - 1)] = value;
  }

  toArray(): number[] {
    return this.few?.slice() ?? Array.from({ length: this.length }, (_, at) => this.get(at));
  }

  /** A copy of a column of bytes. */
  toBytes(): Uint8Array {
    if (this.few) return Uint8Array.from(this.few);
    const bytes = new Uint8Array(this.capacity);
    for (const at of this.pages.keys()) bytes.set(this.expand(at), at * PAGE_CELLS);
    return bytes.subarray(0, this.length);
  }

  /** How many values are at most `value`. The column must be in rising order. */
  countUpTo(value: number): number {
    // A live view always asks about the end.
    if (this.length === 0 || this.get(this.length - 1) <= value) return this.length;
    let low = 0;
    let high = this.length - 1;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.get(middle) <= value) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private expand(at: number): Cells {
    const page = this.pages[at] as Cells | Progression;
    if (!(page instanceof Progression)) return page;
    const cells = new this.Type(PAGE_CELLS).map((_, cell) => page.get(cell));
    this.pages[at] = cells;
    return cells;
  }

  private grow(): void {
    const progression = this.capacity >= PAGE_CELLS && Progression.find(this.lastPage);
    if (progression) this.pages[this.pages.length - 1] = progression;
    const page = progression ? this.lastPage : new this.Type(Math.min(2 * this.length, PAGE_CELLS));
    if (this.capacity < PAGE_CELLS) {
      page.set(this.few ?? this.lastPage);
      this.few = undefined;
      this.pages = [];
    }
    this.capacity = this.pages.length * PAGE_CELLS + page.length;
    this.pages.push(page);
    this.lastPage = page;
  }
}
