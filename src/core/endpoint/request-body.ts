import { format } from "jsonc-parser";
import { JsonTree } from "../json/tree";

export function promptBody(model: string, prompt: string): string {
  const body = {
    model,
    messages: [{ role: "user", content: prompt }],
    stream: true,
    stream_options: { include_usage: true },
  };
  return JSON.stringify(body, null, 2);
}

/** Sets one top-level member of a JSON object's text, and leaves every other character as it was written. */
export function withMember(body: string, name: string, value: unknown): string {
  const tree = new JsonTree(body).update();
  const json = JSON.stringify(value);
  const count = tree.countAt(body.length);
  // Of two members with one name, the last counts.
  for (let id = count - 1; id > 0; id--) {
    const { depth, key, start, end } = tree.node(id);
    if (depth === 1 && key === name) return body.slice(0, start) + json + body.slice(end);
  }
  const inside = tree.node(0).start + 1;
  return `${body.slice(0, inside)}${JSON.stringify(name)}: ${json}${count > 1 ? "," : ""}${body.slice(inside)}`;
}

/** Lays out a body that came on one line. Only white space changes: a 64-bit seed would not survive being parsed. */
export function laidOut(body: string): string {
  if (body.trim().includes("\n")) return body;
  // The library's own applyEdits copies the whole text for each edit.
  let at = 0;
  const pieces = format(body, undefined, { insertSpaces: true, tabSize: 2 }).map(({ offset, length, content }) => {
    const kept = body.slice(at, offset);
    at = offset + length;
    return kept + content;
  });
  return `${pieces.join("")}${body.slice(at).trimEnd()}\n`;
}
