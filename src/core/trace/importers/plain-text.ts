import stripAnsi from "strip-ansi";
import { decodeUtf8, MEBIBYTE } from "../../util/bytes";
import { memoize } from "../../util/memo";
import { FormatMismatchError, type Source } from "../types";

/** How much of a log is searched for errors. */
export const MAX_TEXT_BYTES = 16 * MEBIBYTE;
export const MAX_SHORT_BYTES = MEBIBYTE;

/** The start of a source without colours, no-break spaces and carriage returns. Several importers try it in turn. */
export const textOf: (source: Source) => Promise<string> = memoize(
  () => [],
  async (source: Source) =>
    stripAnsi(decodeUtf8(await source.read(0, Math.min(source.size, MAX_TEXT_BYTES))))
      .replace(/^\ufeff/, "")
      .replaceAll("\u00a0", " ")
      .replace(/\r\n?/g, "\n"),
);

/** A text without the marks of a quotation in Markdown, if all of it is one. */
export function withoutQuoteMarks(text: string): string {
  return /^[^>\n]/m.test(text) ? text : text.replace(/^> ?/gm, "");
}

/** The same, for importers of what a person selects and copies. */
export async function shortTextOf(source: Source): Promise<string> {
  if (source.size > MAX_SHORT_BYTES) throw new FormatMismatchError();
  return (await textOf(source)).trimEnd();
}
