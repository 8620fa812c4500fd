/** What Windows-1252 makes of a UTF-8 continuation byte. */
const TRAIL = "[\\x80-\\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]";
const MISREAD_CHARACTER = new RegExp(`[\\xc2-\\xdb]${TRAIL}|[\\xe0-\\xef]${TRAIL}{2}|[\\xf0-\\xf4]${TRAIL}{3}`, "g");
const BEYOND_ASCII = /[\x80-\uffff]/;

/** Finds UTF-8 that was read as Windows-1252. One healthy character beyond ASCII rules that out. */
export class GarblingCheck {
  private firstLine: number | undefined;
  private sawHealthy = false;

  /** Where garbled text first shows, if all of it is garbled. */
  get line(): number | undefined {
    return this.sawHealthy ? undefined : this.firstLine;
  }

  add(text: string, line: number): void {
    if (this.sawHealthy || !BEYOND_ASCII.test(text)) return;
    this.firstLine ??= line;
    this.sawHealthy = BEYOND_ASCII.test(text.replace(MISREAD_CHARACTER, ""));
  }
}
