import { asArray, asText, isObject } from "../../json/values";
import { formatNumber, quoted } from "../../util/words";
import { COMBINATORS, DEFINITIONS, IN_PLACE } from "../lint/keywords";
import type { SchemaNode } from "../lint/node";
import { defineFix, flattenFix, inlineFix, oneOfFix, removeFix, renameKey } from "../lint/repairs";
import { at, atRoot, type Fix, LINKS, type SchemaReport, type SchemaRule, safeFix, strictFix } from "../lint/rule";
import { closeFix, dropFix, requireFix } from "../lint/strict-repairs";
import { canonicalize } from "../types";

const FORMATS = "date-time time date duration email hostname ipv4 ipv6 uuid".split(" ");
const UNSUPPORTED = new Set(
  [
    "allOf oneOf not if then else dependentRequired dependentSchemas propertyNames patternProperties",
    "prefixItems uniqueItems contains minProperties maxProperties unevaluatedItems unevaluatedProperties",
    "contentEncoding contentMediaType contentSchema dependencies minContains maxContains additionalItems",
    "$anchor $dynamicAnchor $dynamicRef $recursiveAnchor $recursiveRef",
  ].flatMap((line) => line.split(" ")),
);
const SLOTS = ["properties", "items", "anyOf", ...DEFINITIONS];
const TYPING = ["type", "$ref", "enum", "const", ...COMBINATORS];
const LIMITS = { properties: 5000, levels: 10, enumValues: 1000, characters: 120_000 };
const LONG_ENUM = { strings: 250, characters: 15_000 };

const strictRule = (rule: Omit<SchemaRule, "severity" | "targets">): SchemaRule => ({
  ...rule,
  severity: "error",
  targets: ["openai-strict"],
});

const isObjectSchema = (node: SchemaNode): boolean =>
  node.hasType("object") || (!node.has("type") && node.has("properties"));

const sum = (numbers: readonly number[]): number => numbers.reduce((total, number) => total + number, 0);
const lengthOf = (values: readonly unknown[]): number =>
  sum(values.map((value) => (typeof value === "string" ? value : canonicalize(value)).length));

function fixFor(node: SchemaNode, keyword: string): Fix | undefined {
  if (keyword === "oneOf") return oneOfFix(node);
  // What follows a tuple goes when the tuple does.
  if (keyword === "additionalItems" && Array.isArray(node.schema.items)) return undefined;
  return (keyword === "allOf" ? flattenFix(node) : undefined) ?? dropFix(node, keyword);
}

function checkKeyword(node: SchemaNode, keyword: string): SchemaReport | false {
  const value = node.schema[keyword];
  const report = (what: string, fix: Fix | undefined): SchemaReport =>
    at(node, keyword, `Strict mode does not support ${what}, which ${node.label} has.`, fix);
  if (UNSUPPORTED.has(keyword)) return report(keyword, fixFor(node, keyword));
  if (keyword === "$id" && node.parent) return report("$id below the root", fixFor(node, keyword));
  if (keyword === "format" && typeof value === "string" && !FORMATS.includes(value)) {
    return report(`the format ${quoted(value)}`, fixFor(node, keyword));
  }
  if (keyword !== "anyOf" || !node.parent || !isObjectSchema(node)) return false;
  // The SDK removes a type that each alternative repeats.
  const isRepeated = node.under("anyOf").every((member) => (member.target ?? member).schema.type === "object");
  const isBare = isRepeated && !["properties", "required", "additionalProperties"].some((key) => node.has(key));
  return report("anyOf beside the keywords of an object", isBare ? removeFix(node.schema, "type") : undefined);
}

/** The first object nested too deeply. The root is not counted, and each definition starts afresh. */
function tooDeep(node: SchemaNode, level: number): SchemaNode | undefined {
  if (level > LIMITS.levels) return node;
  for (const child of node.children) {
    const outer = DEFINITIONS.includes(child.keyword) ? 0 : level;
    const isSameObject = IN_PLACE.includes(child.keyword) && isObjectSchema(node);
    const found = tooDeep(child, outer + Number(isObjectSchema(child) && !isSameObject));
    if (found) return found;
  }
  return undefined;
}

function exceededLimits(root: SchemaNode, nodes: readonly SchemaNode[]): (SchemaReport | false)[] {
  const properties = nodes.filter(({ keyword }) => keyword === "properties");
  const names = [...properties, ...nodes.filter(({ keyword }) => DEFINITIONS.includes(keyword))].map(
    ({ name }) => name,
  );
  const enumValues = nodes.flatMap(({ schema }) => asArray(schema.enum));
  const constants = nodes.filter((node) => node.has("const")).map(({ schema }) => schema.const);
  const over = (count: number, limit: number, what: string, node = root, ...steps: string[]): SchemaReport | false =>
    count > limit && {
      path: node.path(...steps),
      message: `Strict mode allows ${formatNumber(limit)} ${what}, and ${node.label} has ${formatNumber(count)}.`,
    };
  const longEnums = nodes.map((node) => {
    const strings = asArray(node.schema.enum).filter((value) => typeof value === "string");
    const what = `characters in over ${LONG_ENUM.strings} strings`;
    return strings.length > LONG_ENUM.strings && over(lengthOf(strings), LONG_ENUM.characters, what, node, "enum");
  });
  const deep = tooDeep(root, 0);
  return [
    over(properties.length, LIMITS.properties, "properties"),
    over(enumValues.length, LIMITS.enumValues, "enum values"),
    over(lengthOf([...names, ...enumValues, ...constants]), LIMITS.characters, "characters of names and constants"),
    !!deep && {
      path: deep.path(),
      message: `Strict mode allows ${LIMITS.levels} levels of objects, and ${deep.label} is deeper.`,
    },
    ...longEnums,
  ];
}

const NOT_REQUIRED = strictRule({
  id: "schema/strict-not-required",
  reason: "Strict mode needs every property, at any depth, in `required`. An optional one is written as nullable.",
  fixes: "Offered, and part of making a file strict: require it and allow `null`, which the handler will then see.",
  docs: LINKS.openaiGuide,
  checkNode: (node, _target, tool) => {
    if (tool.isExcerpt && !node.parent && !node.has("required")) return false;
    const required = new Set(asArray(node.schema.required));
    return node
      .under("properties")
      .filter(({ name }) => !required.has(name))
      .map((property) => ({
        path: property.path(),
        message: `${quoted(property.name)} is not in required, and strict mode needs every property there.`,
        fix: requireFix(property, node),
        subject: property.schema,
      }));
  },
});

export const STRICT_RULES: readonly SchemaRule[] = [
  NOT_REQUIRED,
  strictRule({
    id: "schema/strict-additional-properties",
    reason: "Strict mode needs `additionalProperties: false` on every object, so it cannot express a map.",
    fixes:
      "Add it where it is absent, except to a map. Offered, and part of making a file strict: close an open or empty object.",
    docs: LINKS.openaiGuide,
    checkNode: (node, _target, tool) => {
      if (!isObjectSchema(node) || node.schema.additionalProperties === false) return false;
      if (node.has("additionalProperties")) {
        const message = `additionalProperties of ${node.label} must be false, because strict mode allows only the declared keys.`;
        return at(node, "additionalProperties", message, closeFix(node));
      }
      const message = `Strict mode needs additionalProperties: false on ${node.label}.`;
      return !(tool.isExcerpt && !node.parent) && { path: node.path(), message, fix: closeFix(node) };
    },
  }),
  strictRule({
    id: "schema/strict-unsupported-keyword",
    reason: `Strict mode, or OpenAI's SDK before it, refuses ${[...UNSUPPORTED].map((key) => `\`${key}\``).join(", ")}, a nested \`$id\`, \`anyOf\` beside an object's keywords, and any \`format\` but ${FORMATS.join(", ")}.`,
    fixes:
      "Move a format into the description; unwrap an `allOf` of one part; write a discriminated `oneOf` as `anyOf`. The [other changes](tool-schemas.md#make-strict) are offered, and are part of making a file strict.",
    docs: LINKS.openaiGuide,
    checkNode: (node) => Object.keys(node.schema).map((keyword) => checkKeyword(node, keyword)),
  }),
  strictRule({
    id: "schema/strict-missing-type",
    reason:
      "Strict mode needs a `type`, `$ref`, combinator, `enum` or `const` for every property, item and alternative. `Any` and `z.any()` have none.",
    docs: "https://github.com/can1357/oh-my-pi/issues/211",
    checkNode: (node) => {
      if (!SLOTS.includes(node.keyword) || TYPING.some((keyword) => node.has(keyword))) return false;
      if (node.written === false && (node.keyword === "anyOf" || node.parent?.has("prefixItems"))) return false;
      const fix = isObject(node.schema.properties)
        ? strictFix('Add type: "object"', () => (node.schema.type = "object"))
        : undefined;
      return { path: node.path(), message: `Strict mode needs a type for ${node.label}.`, fix };
    },
  }),
  strictRule({
    id: "schema/strict-ref-target",
    reason:
      'OpenAI answers "reference can only point to definitions defined at the top level" to any other `$ref` than one to the root or to an entry of its `$defs` or `definitions`. zod 3 writes such a `$ref` for a schema that is used twice.',
    fixes: "Inline the schema, or copy a recursive one to `$defs`.",
    docs: LINKS.openaiGuide,
    checkNode: (node, _target, tool) => {
      const ref = asText(node.schema.$ref);
      // A local reference that leads nowhere has a rule of its own.
      if (/^(#(\/(\$defs|definitions)\/[^/]+)?)?$/.test(ref) || (ref.startsWith("#") && !node.target)) return false;
      const message = `Strict mode follows only a $ref to a definition at the root, and ${node.label} refers to ${quoted(ref)}.`;
      const inline = inlineFix(node);
      if (inline) return at(node, "$ref", message, inline);
      return { ...at(node, "$ref", message, defineFix(node, tool)), subject: tool.nodes[0]?.schema };
    },
  }),
  strictRule({
    id: "schema/strict-ref-siblings",
    reason:
      "Strict mode is reported to reject a `$ref` with any keyword beside it, even `description`, though OpenAI's Node SDK lets annotations through.",
    fixes: "Inline the definition, or wrap a recursive one in `anyOf`.",
    docs: "https://github.com/camel-ai/camel/issues/3001",
    checkNode: (node) => {
      const { schema, parent, target } = node;
      if (typeof schema.$ref !== "string") return false;
      const own = parent ? ["$ref"] : ["$ref", "$schema", ...DEFINITIONS];
      const sibling = Object.keys(schema).find((keyword) => !own.includes(keyword));
      if (sibling === undefined) return false;
      const wrap = safeFix("Wrap the $ref in anyOf", () => renameKey(schema, "$ref", "anyOf", [{ $ref: schema.$ref }]));
      const fix = inlineFix(node) ?? (parent && target && !node.has("anyOf") ? wrap : undefined);
      return at(
        node,
        "$ref",
        `Strict mode allows nothing beside $ref, and ${node.label} also has ${quoted(sibling)}.`,
        fix,
      );
    },
  }),
  strictRule({
    id: "schema/strict-limits",
    reason:
      "One strict schema may have 5,000 properties, 10 levels of nested objects, 1,000 enum values, and 120,000 characters of property names, definition names, enum and const values. An enum of over 250 strings may have 15,000 characters.",
    docs: LINKS.openaiGuide,
    checkNode: atRoot((root, _target, tool) => exceededLimits(root, tool.nodes)),
  }),
];
