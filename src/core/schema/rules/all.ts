import type { SchemaRule } from "../lint/rule";
import { CONTRADICTION_RULES } from "./contradictions";
import { NO_TOOLS, SYNTAX, TOO_LARGE } from "./file";
import { PATTERN_RULES } from "./patterns";
import { REFERENCE_RULES } from "./references";
import { SERVER_RULES } from "./servers";
import { STRICT_RULES } from "./strict";
import { TOOL_RULES } from "./tools";
import { VALIDITY_RULES } from "./validity";

/** Fixes are applied in this order, so a schema is made valid before it is fitted to a target. */
export const SCHEMA_RULES: readonly SchemaRule[] = [
  SYNTAX,
  NO_TOOLS,
  TOO_LARGE,
  ...TOOL_RULES,
  ...VALIDITY_RULES,
  ...REFERENCE_RULES,
  ...CONTRADICTION_RULES,
  ...PATTERN_RULES,
  ...STRICT_RULES,
  ...SERVER_RULES,
];
