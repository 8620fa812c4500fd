import { clipped, counted, grouped, quoted } from "../util/words";
import type { SchemaFinding } from "./lint/rule";
import type { Target } from "./targets";

const MAX_LISTED = 6;

/** `an integer`, `a string`, `null`. */
export function aType(type: string): string {
  return type === "null" ? type : `${/^[aeiou]/.test(type) ? "an" : "a"} ${type}`;
}

/** A value as evidence in a message: short and on one line. */
export function shown(value: unknown): string {
  return typeof value === "string" ? quoted(value) : clipped(JSON.stringify(value), 60);
}

/** `a`, `a or b`, `a, b or c`, `a, b, c, d, e, f or 3 more`. */
export function listed(words: readonly string[], conjunction: "or" | "and"): string {
  const extra = words.length - MAX_LISTED;
  const all = extra > 1 ? [...words.slice(0, MAX_LISTED), `${grouped(extra)} more`] : words;
  return all.length > 1 ? `${all.slice(0, -1).join(", ")} ${conjunction} ${all.at(-1)}` : all.join("");
}

/** `1 error and 2 warnings in 3 tools for ollama`. */
export function tally(findings: readonly SchemaFinding[], tools: number, target: Target): string {
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const counts = `${counted(errors, "error")} and ${counted(findings.length - errors, "warning")}`;
  return `${findings.length > 0 ? counts : "no findings"} in ${counted(tools, "tool")} for ${target}`;
}
