import { asArray, asObject, asText } from "../../json/values";
import { formatNumber, quoted } from "../../util/words";
import { COMBINATORS, DEFINITIONS, IN_PLACE } from "../lint/keywords";
import type { SchemaNode } from "../lint/node";
import { addRequired, inlineFix, nullable, renameKey, setFix, takesRequired } from "../lint/repairs";
import { at, atRoot, type Fix, LINKS, offer, type SchemaReport, type SchemaRule, safeFix } from "../lint/rule";
import { canonicalize } from "../types";

const FORMATS = "date-time time date duration email hostname ipv4 ipv6 uuid".split(" ");
const UNSUPPORTED = new Set(
  [
    "allOf oneOf not if then else dependentRequired dependentSchemas propertyNames patternProperties",
    "prefixItems uniqueItems contains minProperties maxProperties unevaluatedItems unevaluatedProperties",
    "contentEncoding contentMediaType",
  ].flatMap((line) => line.split(" ")),
);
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

function requireFix(property: SchemaNode, parent: SchemaNode): Fix | undefined {
  if (!takesRequired(parent.schema) || property.written === false) return undefined;
  return offer("Require it and allow null (the handler will see null)", () => {
    // zod 3 reuses a property by $ref, and those uses must not turn nullable with it.
    for (const referrer of property.referrers) inlineFix(referrer)?.apply();
    if (property.written !== true) property.replace(nullable(property));
    addRequired(parent.schema, property.name);
  });
}

/** Closing a map, or an object whose members are declared elsewhere, would forbid what it is there to hold. */
function closeFix(node: SchemaNode): Fix | undefined {
  const isOpenByDesign = ["additionalProperties", "patternProperties", "propertyNames"].some((key) => node.has(key));
  const isPart = IN_PLACE.includes(node.keyword) && (node.keyword === "allOf" || node.parent?.has("properties"));
  const declared = asObject(node.schema.properties);
  const needsOthers = asArray(node.schema.required).some((name) => !Object.hasOwn(declared, asText(name)));
  const isExtended = node.referrers.some((referrer) => referrer.keyword === "allOf" || referrer.has("properties"));
  if (isOpenByDesign || isPart || isExtended || needsOthers || node.inPlace.length > 0) return undefined;
  if (node.parent && Object.keys(declared).length === 0) return undefined;
  return setFix(node.schema, "additionalProperties", false, "Add additionalProperties: false");
}

/** Whether a required property tells all members of a `oneOf` apart, so that `anyOf` means the same. */
function isDiscriminated(node: SchemaNode): boolean {
  const members = node.under("oneOf").filter(({ schema }) => schema.type !== "null");
  const resolved = members.map((member) => member.target ?? member);
  const tagsOf = (member: SchemaNode, name: unknown): string[] => {
    const tag = member.under("properties").find((property) => property.name === name);
    if (!tag || !asArray(member.schema.required).includes(name)) return [];
    const { schema } = tag.target ?? tag;
    return ("const" in schema ? [schema.const] : asArray(schema.enum)).map(canonicalize);
  };
  return asArray(resolved[0]?.schema.required).some((name) => {
    const tags = resolved.map((member) => tagsOf(member, name));
    return tags.every(({ length }) => length > 0) && new Set(tags.flat()).size === tags.flat().length;
  });
}

function oneOfFix(node: SchemaNode): Fix | undefined {
  if (node.has("anyOf") || node.under("oneOf").some((member) => member.isReferenced)) return undefined;
  const fix = isDiscriminated(node) ? safeFix : offer;
  return fix("Change oneOf to anyOf", () => renameKey(node.schema, "oneOf", "anyOf"));
}

function formatFault(node: SchemaNode): SchemaReport | false {
  const { schema } = node;
  const { format } = schema;
  if (typeof format !== "string" || FORMATS.includes(format)) return false;
  const fix = safeFix("Move the format into the description", () => {
    const description = asText(schema.description).trimEnd();
    schema.description = description === "" ? `Format: ${format}` : `${description} (format: ${format})`;
    delete schema.format;
  });
  return at(node, "format", `Strict mode does not support the format ${quoted(format)}.`, fix);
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
      message: `This has ${formatNumber(count)} ${what}; strict mode allows ${formatNumber(limit)}.`,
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
    !!deep && { path: deep.path(), message: `Objects nest more than ${LIMITS.levels} levels deep here.` },
    ...longEnums,
  ];
}

export const NOT_REQUIRED = strictRule({
  id: "schema/strict-not-required",
  reason: "Strict mode wants every property, at any depth, in `required`. An optional one is written as nullable.",
  fixes: "Offered, and part of making a file strict: require it and allow `null`, which the handler will then see.",
  docs: LINKS.openaiGuide,
  checkNode: (node) => {
    const required = new Set(asArray(node.schema.required));
    return node
      .under("properties")
      .filter(({ name }) => !required.has(name))
      .map((property) => ({
        path: property.path(),
        message: `${quoted(property.name)} is not in required.`,
        fix: requireFix(property, node),
        subject: property.schema,
      }));
  },
});

export const STRICT_RULES: readonly SchemaRule[] = [
  NOT_REQUIRED,
  strictRule({
    id: "schema/strict-additional-properties",
    reason: "Strict mode wants `additionalProperties: false` on every object, so it cannot express a map.",
    fixes: "Add it where it is absent, except to a map.",
    docs: LINKS.openaiGuide,
    checkNode: (node) => {
      if (!isObjectSchema(node) || node.schema.additionalProperties === false) return false;
      if (node.has("additionalProperties")) return at(node, "additionalProperties", "It must be false in strict mode.");
      return { path: node.path(), message: "This object lacks additionalProperties: false.", fix: closeFix(node) };
    },
  }),
  strictRule({
    id: "schema/strict-unsupported-keyword",
    reason: `Strict mode, or OpenAI's SDK before it, refuses ${[...UNSUPPORTED].map((key) => `\`${key}\``).join(", ")}, and any \`format\` but ${FORMATS.join(", ")}.`,
    fixes: "`oneOf` to `anyOf` (only offered, unless the union is discriminated); move a format into the description.",
    docs: LINKS.openaiGuide,
    checkNode: (node) => [
      ...Object.keys(node.schema)
        .filter((keyword) => UNSUPPORTED.has(keyword))
        .map((keyword) => {
          const fix = keyword === "oneOf" ? oneOfFix(node) : undefined;
          return at(node, keyword, `Strict mode does not support ${keyword}.`, fix);
        }),
      formatFault(node),
    ],
  }),
  strictRule({
    id: "schema/strict-missing-type",
    reason:
      "Strict mode wants a `type`, `$ref`, combinator, `enum` or `const` for every property and item. `Any` and `z.any()` have none.",
    docs: "https://github.com/can1357/oh-my-pi/issues/211",
    checkNode: (node) => {
      const isSlot = node.keyword === "properties" || (node.keyword === "items" && node.written !== false);
      if (!isSlot || TYPING.some((keyword) => node.has(keyword))) return false;
      const subject = node.keyword === "items" ? "The items have" : `${quoted(node.name)} has`;
      return { path: node.path(), message: `${subject} no type.` };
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
      return at(node, "$ref", `$ref has ${quoted(sibling)} beside it.`, fix);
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
