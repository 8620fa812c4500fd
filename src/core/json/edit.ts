import { decodeString } from "./members";
import type { JsonKind } from "./scanner";
import { type JsonPath, JsonTree } from "./tree";
import { type JsonObject, MAX_NESTING } from "./values";

/** Replaces values in a JSON text, which may be cut off, and leaves every other character as written. */
export function replaceValues(
  json: string,
  replace: (source: string, path: JsonPath, kind: JsonKind) => string | undefined,
): string {
  const tree = new JsonTree(json).update();
  let result = "";
  let copied = 0;
  for (let id = 0, count = tree.countAt(json.length); id < count; id++) {
    const { kind, start, end } = tree.node(id);
    const replacement = start < copied ? undefined : replace(json.slice(start, end), tree.pathOf(id), kind);
    if (replacement === undefined) continue;
    result += json.slice(copied, start) + replacement;
    copied = Math.min(end, json.length);
  }
  return result + json.slice(copied);
}

/** Like `replaceValues`, for the text of strings. Only a string that changes is written again. */
export function replaceStrings(json: string, replace: (text: string, path: JsonPath) => string): string {
  return replaceValues(json, (source, path, kind) => {
    if (kind !== "string") return undefined;
    const text = decodeString(source);
    const replacement = replace(text, path);
    return replacement === text ? undefined : JSON.stringify(replacement);
  });
}

/** Visits the strings of a parsed value, down to the nesting limit. `path` is reused between calls. */
export function visitStrings(
  value: unknown,
  visit: (text: string, path: JsonPath) => void,
  path: (string | number)[] = [],
): void {
  if (typeof value === "string") visit(value, path);
  if (typeof value !== "object" || value === null || path.length > MAX_NESTING) return;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    path.push(key);
    visitStrings((value as JsonObject)[key], visit, path);
    path.pop();
  }
}
