import { formatNumber, pluralize, quoted, truncate } from "../util/words";
import type { SchemaFinding } from "./lint/rule";
import type { SchemaTarget } from "./targets";

const MAX_LISTED = 6;

/** `an integer`, `a string`, `null`. */
export function aType(type: string): string {
  return type === "null" ? type : `${/^[aeiou]/.test(type) ? "an" : "a"} ${type}`;
}

/** A value as evidence in a message: short and on one line. */
export function formatValue(value: unknown): string {
  return typeof value === "string" ? quoted(value) : truncate(JSON.stringify(value), 60);
}

/** `a`, `a or b`, `a, b or c`, `a, b, c, d, e, f or 3 more`. */
export function formatList(words: readonly string[], conjunction: "or" | "and"): string {
  const extra = words.length - MAX_LISTED;
  const all = extra > 1 ? [...words.slice(0, MAX_LISTED), `${formatNumber(extra)} more`] : words;
  return all.length > 1 ? `${all.slice(0, -1).join(", ")} ${conjunction} ${all.at(-1)}` : all.join("");
}

/** `1 error and 2 warnings in 3 tools for ollama`. */
export function tally(findings: readonly SchemaFinding[], tools: number, target: SchemaTarget): string {
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const counts = `${pluralize(errors, "error")} and ${pluralize(findings.length - errors, "warning")}`;
  return `${findings.length > 0 ? counts : "no findings"} in ${pluralize(tools, "tool")} for ${target}`;
}
