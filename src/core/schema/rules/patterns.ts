import { asObject } from "../../json/values";
import { quoted } from "../../util/words";
import type { SchemaNode } from "../lint/node";
import { backtracksBadly, featuresOf, isAnchored, type RegexFeature, withPlainClasses } from "../lint/regex";
import { setFix } from "../lint/repairs";
import { at, LINKS, type SchemaReport, type SchemaRule } from "../lint/rule";
import { compilePattern, type PatternMatcher } from "../matcher";
import type { SchemaTarget } from "../targets";

const MAX_REMEMBERED = 10_000;

const XGRAMMAR_LACKS: RegexFeature[] = ["a Unicode property", "lookbehind", "a backreference", "a word boundary"];
const LACKING: Partial<Record<SchemaTarget, readonly RegexFeature[]>> = {
  openai: ["a Unicode property"],
  "openai-strict": ["a Unicode property", "lookahead", "lookbehind"],
  xgrammar: XGRAMMAR_LACKS,
  "llama.cpp": [
    ...XGRAMMAR_LACKS,
    "lookahead",
    "a digit or word class",
    "a white space class",
    "an escaped sign in a class",
  ],
};

/** Trying a slow pattern takes a tenth of a second, too long to repeat at every keystroke. */
const slowness = new Map<string, boolean | undefined>();

function isSlow(pattern: string, matcher: PatternMatcher): boolean {
  if (slowness.size === MAX_REMEMBERED) slowness.clear();
  const slow =
    slowness.get(pattern) ?? (compilePattern(pattern) instanceof RegExp && backtracksBadly(pattern, matcher));
  slowness.set(pattern, slow);
  return slow === true;
}

/** Judges `pattern` and each key of `patternProperties`. */
function eachPattern(judge: (pattern: string, matcher: PatternMatcher) => string | false): SchemaRule["checkNode"] {
  return (node, _target, { matcher }) => {
    const { pattern, patternProperties } = node.schema;
    const report = (text: string, ...steps: string[]): SchemaReport | false => {
      const message = judge(text, matcher);
      return message !== false && { path: node.path(...steps), message };
    };
    const keys = Object.keys(asObject(patternProperties)).map((key) => report(key, "patternProperties", key));
    return [typeof pattern === "string" && report(pattern, "pattern"), ...keys];
  };
}

/** The schema's `pattern`, if it compiles. */
export function validPattern({ schema: { pattern } }: SchemaNode): string | undefined {
  return typeof pattern === "string" && compilePattern(pattern) instanceof RegExp ? pattern : undefined;
}

function unsupportedFeatures(node: SchemaNode, pattern: string, target: SchemaTarget): SchemaReport[] {
  return [...featuresOf(pattern)]
    .filter(([feature]) => LACKING[target]?.includes(feature))
    .map(([feature, spelling]) => {
      const plain = withPlainClasses(pattern);
      const fix = setFix(node.schema, "pattern", plain, "Spell out its character classes");
      const message = `The pattern uses ${feature}, ${spelling}, which ${target} does not support.`;
      return at(node, "pattern", message, featuresOf(plain).has(feature) ? undefined : fix);
    });
}

export const PATTERN_RULES: readonly SchemaRule[] = [
  {
    id: "schema/invalid-pattern",
    severity: "error",
    reason: "A pattern must be an ECMAScript regular expression, with or without the `u` flag.",
    docs: LINKS.validationSpec,
    checkNode: eachPattern((pattern) => {
      const error = compilePattern(pattern);
      return !(error instanceof RegExp) && `The pattern does not compile: ${error.message.split(": ").at(-1)}.`;
    }),
  },
  {
    id: "schema/slow-pattern",
    severity: "warning",
    reason:
      "Where a repeated group can match the same text in many ways, as in `(a+)+`, one short argument can hang the validator in your application.",
    docs: LINKS.validationSpec,
    checkNode: eachPattern(
      (pattern, matcher) =>
        isSlow(pattern, matcher) && `${quoted(pattern)} backtracks catastrophically on a near miss.`,
    ),
  },
  {
    id: "schema/unsupported-regex",
    severity: "error",
    severityOn: { "llama.cpp": "warning" },
    targets: ["openai", "openai-strict", "xgrammar", "llama.cpp"],
    reason:
      "OpenAI rejects `\\p{…}`, and in strict mode lookaround. xgrammar rejects `\\p{…}`, lookbehind, backreferences and `\\b`. llama.cpp lacks all of those, `\\d`, `\\w`, `\\s` and escapes such as `[\\-]`, and needs `^…$`: builds since August 2026 accept any string there, and older ones answer 400 or lose the whole grammar.",
    fixes: "Spell out `\\d` and `\\w`, and drop needless escapes in a class.",
    docs: LINKS.llamaRegex,
    checkNode: (node, target) => {
      const pattern = validPattern(node);
      if (pattern === undefined) return false;
      const isLoose = target === "llama.cpp" && !isAnchored(pattern);
      return [
        ...unsupportedFeatures(node, pattern, target),
        isLoose && at(node, "pattern", "llama.cpp needs the pattern to start with ^ and end with $."),
      ];
    },
  },
];
