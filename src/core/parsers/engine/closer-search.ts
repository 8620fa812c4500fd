import { isSpecial } from "../format";

/** Text is searched in batches of this size, because a search for each small piece would be slow. */
const BATCH = 4096;

/** Looks for a call's closing markers in its arguments, as these are written. */
export class CloserSearch {
  private readonly closers: string[];
  private text = "";
  private readonly found = new Set<string>();

  constructor(closers: readonly string[]) {
    this.closers = closers.filter(isSpecial);
  }

  add(text: string): void {
    this.text += text;
    if (this.text.length > BATCH) this.search();
  }

  /** Returns a closer that the text contained, and begins a new search. */
  end(): string | undefined {
    this.search();
    const closer = this.closers.find((each) => this.found.has(each));
    this.text = "";
    this.found.clear();
    return closer;
  }

  private search(): void {
    let longest = 1;
    for (const closer of this.closers) {
      if (this.text.includes(closer)) this.found.add(closer);
      longest = Math.max(longest, closer.length);
    }
    // A closer may begin in this batch and end in the next.
    this.text = this.text.slice(-longest);
  }
}
