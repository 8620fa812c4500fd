import { matchesRule } from "../../core/rules/findings";
import type { SchemaRule } from "../../core/schema/lint/rule";
import { SYNTAX, TOO_LARGE } from "../../core/schema/rules/file";

/** A finding that says that nothing was checked cannot be muted, or such a file would pass. */
export function isMuted(patterns: readonly string[], rule: SchemaRule): boolean {
  return rule !== SYNTAX && rule !== TOO_LARGE && patterns.some((pattern) => matchesRule(pattern, rule));
}
