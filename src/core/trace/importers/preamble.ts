import { headOf } from "../sources";
import type { Importer } from "../types";

/** Blank lines, comments, Markdown fences and YAML's directives. */
const DECORATION = /^\s*(?:\/\/|\/?\*|#|%|```|~~~|---|$)/;
/** A line with JSON in it, the start of a list, or the start of a YAML mapping. */
const CONTENT = /\{|^\s*\[\s*$|^[a-z_]+:/;

/** Separates a file's JSON or YAML from what a person put above it, such as a comment, a fence or a command. */
export function splitPreamble(head: string): { content: string; proseLines: number } {
  let proseLines = 0;
  const lines = /.+/g;
  for (let match = lines.exec(head); match; match = lines.exec(head)) {
    const { 0: line, index } = match;
    if (DECORATION.test(line)) continue;
    if (CONTENT.test(line)) return { content: head.slice(index), proseLines };
    proseLines++;
  }
  return { content: "", proseLines };
}

/** The same importer, which judges a file by what follows its preamble. Its reader must find that place itself. */
export function allowPreamble({ form, detect, read }: Importer, maxProseLines = Number.POSITIVE_INFINITY): Importer {
  return {
    form,
    detect(head) {
      const { content, proseLines } = splitPreamble(head);
      return proseLines <= maxProseLines && detect(content);
    },
    async read(source, sink) {
      if (splitPreamble(await headOf(source)).proseLines > 0)
        sink.skip(0, `The text above the ${form} is not part of it.`);
      await read(source, sink);
    },
  };
}
