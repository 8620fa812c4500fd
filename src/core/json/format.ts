import { applyEdits, format, type JSONPath, modify } from "jsonc-parser";
import type { JsonObject } from "./values";

/** Sets members of a JSON object's text. All else stays as written, so that long numbers and the order of keys survive. */
export function withMembers(json: string, members: JsonObject): string {
  return Object.entries(members).reduce((text, [name, value]) => withValue(text, [name], value), json);
}

/** Appends items to a list that is a member of a JSON object's text. */
export function withItems(json: string, list: string, items: readonly unknown[]): string {
  return items.reduce<string>((text, item) => withValue(text, [list, -1], item), json);
}

/** Sets the value at a path, indented as the text is. */
export function withValue(json: string, path: JSONPath, value: unknown): string {
  const indent = /\n([ \t]+)/.exec(json)?.[1];
  const formattingOptions = indent ? { insertSpaces: indent[0] === " ", tabSize: indent.length } : undefined;
  return applyEdits(json, modify(json, path, value, { formattingOptions }));
}

/** Indents JSON that came on one line. Only white space changes: a 64-bit seed would not survive being parsed. */
export function formatJson(json: string): string {
  if (json.trim().includes("\n")) return json;
  // The library's own applyEdits copies the whole text for each edit.
  let at = 0;
  const pieces = format(json, undefined, { insertSpaces: true, tabSize: 2 }).map(({ offset, length, content }) => {
    const kept = json.slice(at, offset);
    at = offset + length;
    return kept + content;
  });
  return `${pieces.join("")}${json.slice(at).trimEnd()}\n`;
}
