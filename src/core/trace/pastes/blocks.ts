/** Separates the code blocks of a bug report from its author's own words. */

import { FAILURE } from "../../errors/wording";
import { countLineBreaks } from "../lines";

/** A fence at the start of a line, its label, and all up to a fence that is as long, or to the end of the copy. */
const FENCED = /^ {0,8}(`{3,}|~{3,})([^`\n]{0,40})\n([\s\S]*?)(?:^ {0,8}\1[`~]*[ \t]*$|(?![\s\S]))/gm;
const INLINE = /`([^`\n]{20,})`/g;
const MAX_MARGINS = 3;

/** Past this many, the text is a document. */
const MAX_BLOCKS = 20;

export interface Block {
  text: string;
  /** The language that its fence names. */
  label: string;
  linesBefore: number;
}

/** Beside fenced blocks, an error in inline code is one too. So is a text that is quoted or indented as a whole. */
export function splitBlocks(text: string): { blocks: Block[]; prose: string } | undefined {
  const inner = withoutMargins(text);
  const blocks: Block[] = [];
  // Line breaks stay, so that the next search counts the same lines.
  const take = (whole: string, at: number, source: string, block: Omit<Block, "linesBefore">): string => {
    const breaks = countLineBreaks(whole, 0, whole.length);
    if (blocks.length <= MAX_BLOCKS)
      blocks.push({ ...block, linesBefore: countLineBreaks(source, 0, at) + Math.min(1, breaks) });
    return "\n".repeat(breaks);
  };
  const unfenced = inner.replace(FENCED, (whole, _fence, label: string, content: string, at: number) =>
    take(whole, at, inner, { text: withoutMargins(content.replace(/\n$/, "")), label: label.trim() }),
  );
  if (blocks.length === 0)
    return inner === text ? undefined : { blocks: [{ text: inner, label: "", linesBefore: 0 }], prose: "" };
  const prose = unfenced.replace(INLINE, (whole, content: string, at: number) =>
    FAILURE.test(content) && content.split(" ").length > 2
      ? take(whole, at, unfenced, { text: content, label: "" })
      : whole,
  );
  if (blocks.length > MAX_BLOCKS) return undefined;
  return { blocks: blocks.sort((a, b) => a.linesBefore - b.linesBefore), prose };
}

/** Removes the marks of quotation and the indentation that all lines share. */
function withoutMargins(text: string): string {
  let lines = text.split("\n");
  for (let count = 0; count < MAX_MARGINS; count++) {
    const margin = [/^> ?/, /^ {4}/, /^\t/].find((each) =>
      lines.every((line) => each.test(line) || line.trim() === ""),
    );
    if (margin) lines = lines.map((line) => line.replace(margin, ""));
  }
  return lines.join("\n");
}
