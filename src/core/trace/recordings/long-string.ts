import { parseJson } from "../../json/values";
import { encodeUtf8 } from "../../util/bytes";
import { UserError } from "../../util/errors";
import { isEscaped } from "../escapes";
import type { ByteRanges } from "../types";

const PIECE_BYTES = 64 * 1024;
/** An escape that a cut has left unfinished, or half of a surrogate pair. */
const CUT_ESCAPE = /(?:\\ud[89ab]\w\w)?(?:\\(?:u\w{0,3})?)?$/i;
const LONGEST_CUT_ESCAPE = 11;

/** A JSON string that stays in its file, and is read in pieces. */
export class LongString {
  /** The offsets are those of the text between the quotes. */
  constructor(
    private readonly file: ByteRanges,
    private readonly start: number,
    private readonly end: number,
  ) {}

  async *pieces(): AsyncIterable<Uint8Array> {
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    let rest = "";
    for (let at = this.start; at < this.end; at += PIECE_BYTES) {
      const bytes = await this.file.read(at, Math.min(PIECE_BYTES, this.end - at));
      const source = rest + decoder.decode(bytes, { stream: true });
      const whole = wholeLength(source);
      const text = parseJson(`"${source.slice(0, whole)}"`);
      if (typeof text !== "string") throw new UserError("The file has changed since it was opened.");
      rest = source.slice(whole);
      yield encodeUtf8(text);
    }
  }
}

/** How much of the start of a string's source can be unescaped by itself. */
function wholeLength(source: string): number {
  for (let from = Math.max(0, source.length - LONGEST_CUT_ESCAPE); ; ) {
    const cut = from + source.slice(from).search(CUT_ESCAPE);
    if (cut === source.length || !isEscaped(source, cut)) return cut;
    from = cut + 1;
  }
}
