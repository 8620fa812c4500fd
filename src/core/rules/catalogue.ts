import { FINISH_RULES } from "./families/finish";
import { TRANSPORT_RULES } from "./families/transport";
import type { Rule } from "./rule";

export const RULES: readonly Rule[] = [...TRANSPORT_RULES, ...FINISH_RULES];
