type Cells = Uint8Array | Int32Array | Uint32Array | Float64Array;

/** A growable list of numbers in a typed array: a million events cost megabytes, not objects. */
export class Column {
  length = 0;
  private cells: Cells;

  constructor(private readonly Type: new (length: number) => Cells) {
    this.cells = new Type(8);
  }

  push(value: number): void {
    if (this.length === this.cells.length) {
      const grown = new this.Type(this.length * 2);
      grown.set(this.cells);
      this.cells = grown;
    }
    this.cells[this.length++] = value;
  }

  /** The index must be below `length`. */
  get(index: number): number {
    return this.cells[index] as number;
  }

  set(index: number, value: number): void {
    this.cells[index] = value;
  }

  /** The values, not copied: valid until the next push. */
  view(): Cells {
    return this.cells.subarray(0, this.length);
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
}
