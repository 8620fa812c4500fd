import { asArray, asObject, asText } from "../../json/values";
import type { SchemaNode } from "./node";
import { PYTHON_GROUP } from "./regex";
import type { SchemaFinding } from "./rule";
import type { Tool } from "./tool";

/** What to change in the code that a schema was generated from. */
interface Hint {
  /** Rule ids without their family, separated by spaces. */
  rules: string;
  when?(node: SchemaNode, keyword: unknown): boolean;
  Pydantic?: string;
  zod?: string;
}

const on =
  (...keywords: string[]): Hint["when"] =>
  (_, keyword) =>
    keywords.includes(asText(keyword));
const isMap = (node: SchemaNode): boolean =>
  node.hasType("object") && !node.has("properties") && node.parent !== undefined;
const isNullable = (node: SchemaNode): boolean =>
  node.hasType("null") || asArray(node.schema.anyOf).some((member) => asObject(member).type === "null");
const hasFormat = (node: SchemaNode, form: RegExp): boolean => form.test(asText(node.schema.format));

/** The first that fits is given. */
const HINTS: readonly Hint[] = [
  {
    rules: "strict-not-required",
    Pydantic:
      "remove the field's default, and keep it nullable: `x: Optional[int]` in place of `x: Optional[int] = None`",
    zod: "write `.nullable()` in place of `.optional()`, `.nullish()` or `.default()`",
  },
  {
    rules:
      "strict-additional-properties strict-unsupported-keyword gemini-empty-properties gemini-keyword dropped-keyword",
    when: isMap,
    Pydantic: "replace the `dict` with a model that has fixed fields, or with a list of key and value models",
    zod: "replace `z.record()` with a `z.object()` that has fixed keys, or with an array of key and value objects",
  },
  {
    rules: "strict-additional-properties",
    Pydantic: 'give the model `model_config = ConfigDict(extra="forbid")`',
    zod: "use `z.strictObject()` or `.strict()`",
  },
  {
    rules: "invalid-pattern",
    when: ({ schema }) => PYTHON_GROUP.test(asText(schema.pattern)),
    Pydantic:
      "write `Field(pattern=...)` without `(?P<name>…)` and flags such as `(?i)`, or check the value in a `field_validator`",
  },
  {
    rules: "default-mismatch",
    when: ({ schema }) => schema.default === null,
    Pydantic: "a field whose default is `None` needs the type `Optional[...]`",
  },
  {
    rules: "unsupported-regex",
    when: (node) =>
      hasFormat(node, /^(starts_with|ends_with|includes)$/) ||
      /^\^.*\.\*$|^(?!\^).*\$$/.test(asText(node.schema.pattern)),
    zod: "`.startsWith()`, `.endsWith()` and `.includes()` write such a pattern. Use `.refine()`, or a `.regex()` that starts with `^` and ends with `$`",
    Pydantic: "write `Field(pattern=...)` from `^` to `$`, or check the value in a `field_validator`",
  },
  {
    rules: "unsupported-regex",
    when: (node) => node.has("format"),
    zod: "formats such as `z.email()` and `z.iso.datetime()` write this pattern. Use `z.string().meta({ format })` and check the value in `.refine()`",
  },
  {
    rules: "unsupported-regex",
    when: (node) => asText(node.schema.pattern).startsWith("^(?!^[-+.]*$)"),
    Pydantic: "`Decimal` writes this pattern. Use `float` or `str`",
  },
  {
    rules: "unsupported-regex",
    Pydantic: "simplify `Field(pattern=...)`, or check the value in a `field_validator`",
    zod: "simplify `.regex()`, or check the value in `.refine()`",
  },
  {
    rules: "grammar-too-large",
    when: (node) => hasFormat(node, /^uri$/),
    Pydantic: "`HttpUrl` has a maximum length of 2,083. Use `AnyHttpUrl` or `str`",
  },
  {
    rules: "grammar-too-large",
    Pydantic: "check the length in a `field_validator` in place of `max_length`",
    zod: "check the length in `.refine()` in place of `.max()`",
  },
  {
    rules: "strict-missing-type array-without-items",
    when: (node) => !node.has("prefixItems"),
    Pydantic: "replace `Any`, or a bare `list`, with a concrete type",
    zod: "replace `z.any()` or `z.unknown()` with a concrete type",
  },
  {
    rules: "tuple-items array-without-items strict-unsupported-keyword unsupported-subschema",
    when: (node) => [node, node.parent].some((one) => one?.has("prefixItems") || Array.isArray(one?.schema.items)),
    Pydantic: "replace the `tuple` with a `list` or a model",
    zod: "replace `z.tuple()` with `z.array()` or `z.object()`",
  },
  {
    rules: "strict-unsupported-keyword unenforced-keyword",
    when: on("uniqueItems"),
    Pydantic: "replace the `set` with a `list`",
  },
  {
    rules: "strict-unsupported-keyword dropped-keyword gemini-keyword",
    when: on("oneOf"),
    Pydantic: "use the `Union` without `discriminator`",
    zod: "use `z.union()` in place of `z.discriminatedUnion()`",
  },
  {
    rules: "strict-unsupported-keyword dropped-keyword gemini-keyword unenforced-keyword",
    when: on("allOf"),
    Pydantic: "versions before 2.9 write `allOf` around a nested model that has a description or a default, so upgrade",
    zod: "use `.extend()` in place of `z.intersection()` or `.and()`, and give a string only one pattern",
  },
  {
    rules: "strict-unsupported-keyword gemini-keyword",
    when: on("format"),
    Pydantic: "use `str` in place of a type such as `HttpUrl` or `Path`, and convert it in a validator",
    zod: "use `z.string().refine()` in place of a format such as `z.url()`",
  },
  {
    rules: "dropped-keyword gemini-keyword",
    when: on("const"),
    Pydantic: 'a `Literal` of one value writes `const`. Add `json_schema_extra={"enum": [value]}` to its field',
    zod: "use `z.enum([value])` in place of `z.literal(value)`",
  },
  {
    rules: "unsupported-subschema root-not-object",
    when: (node) => node.has("$ref"),
    Pydantic: "a model that contains itself is written as a `$ref`. Make it a field of another model",
    zod: "a schema that contains itself is written as a `$ref`. Make it a field of another `z.object()`",
  },
  {
    rules: "dropped-keyword gemini-keyword moonshot-subset strict-ref-target",
    when: on("$ref", "$defs"),
    Pydantic:
      "nested models and `Enum` classes are written as `$ref`. Use `Literal` for an enum, and inline the references before you send the schema",
    zod: 'a reused or recursive schema is written as `$ref`. Pass `reused: "inline"`, or `$refStrategy: "none"` for zod 3',
  },
  {
    rules: "recursive-all-of",
    Pydantic: "versions before 2.9 write `allOf` around a nested model that has a description or a default, so upgrade",
    zod: "`z.toJSONSchema` writes `allOf` around a `$ref` only for draft-07, so use its default target",
  },
  {
    rules: "strict-ref-siblings",
    Pydantic: "move the field's description to the nested model or `Enum`, and remove its default",
  },
  {
    rules: "gemini-keyword",
    when: (node, keyword) => keyword === "type" && isNullable(node),
    zod: "write `.optional()` in place of `.nullable()`",
  },
];

/** Pydantic gives titles to its models and fields, and zod names the dialect. Clients often remove both. */
function findGenerators(tool: Tool): readonly ("Pydantic" | "zod")[] {
  const [root] = tool.nodes;
  if (root?.has("$schema")) return ["zod"];
  const hasTitles = root?.has("title") || (root?.children[0]?.has("title") ?? false);
  return hasTitles ? ["Pydantic"] : ["Pydantic", "zod"];
}

/** What to change in the Pydantic model or the zod schema that a finding usually comes from. */
export function findSourceHint({ rule, tool, node = tool?.nodes[0], path }: SchemaFinding): string | undefined {
  if (!tool || !node) return undefined;
  const name = rule.id.replace("schema/", "");
  const fitting = HINTS.filter(
    ({ rules, when }) => rules.split(" ").includes(name) && (when?.(node, path.at(-1)) ?? true),
  );
  const sentences = findGenerators(tool).flatMap((generator) => {
    const advice = fitting.find((hint) => hint[generator])?.[generator];
    return advice ? `In ${generator}, ${advice}.` : [];
  });
  return sentences.join(" ") || undefined;
}
