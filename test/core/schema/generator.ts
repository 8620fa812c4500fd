import fc from "fast-check";
import * as z from "zod";

/**
 * Seeded tool schemas in the shapes that Pydantic and zod give them. Each type is drawn as a zod schema, as the JSON
 * Schema that Pydantic 2 writes for it, and with a value that fits. zod's JSON Schema comes from zod itself.
 * `pydantic` gets the definitions to add to, and `value` whether to give null for an optional member.
 */

const leaf = (zod, pydantic, value) => ({ zod, pydantic: () => structuredClone(pydantic), value: () => value });
const string = (zod, rest, value) => leaf(zod, { type: "string", ...rest }, value);
const NULL = { type: "null" };

const PATTERNS = [
  ["^[a-z]+$", "abc"],
  ["^[A-Z]{2}-[0-9]{1,6}$", "CH-12"],
  ["^(?:cat|dog)s?$", "cats"],
  ["^#[0-9a-fA-F]{6}$", "#00ff00"],
  ["^v[0-9]+(\\.[0-9]+)*$", "v1.2"],
  ["^[^ ]{1,3000}$", "a"],
  ["^\\d{5}$", "12345"],
  ["^[\\w.-]+$", "a.b"],
  ["^\\S+$", "a"],
  ["^https?:\\/\\/.+$", "http://a"],
  ["^[a-z\\-]+$", "a-b"],
  ["^(?!admin)[a-z]+$", "bob"],
  ["^(?<year>[0-9]{4})-[0-9]{2}$", "2026-01"],
  ["^a$|^b$", "a"],
  ["^\\p{L}+$", "a"],
  ["[0-9]+", "a1"],
  ["^src/", "src/a"],
];
const UUID = "123e4567-e89b-42d3-a456-426614174000";
const DECIMAL = { anyOf: [{ type: "number" }, { type: "string", pattern: "^(?!^[-+.]*$)[+-]?0*\\d*\\.?\\d*$" }] };

const common = fc.constantFrom(
  string(z.string(), {}, "a"),
  leaf(z.int(), { type: "integer" }, 3),
  leaf(z.number(), { type: "number" }, 1.5),
  leaf(z.boolean(), { type: "boolean" }, true),
  string(z.enum(["asc", "desc"]), { enum: ["asc", "desc"] }, "asc"),
  leaf(z.int().min(1).max(100), { type: "integer", minimum: 1, maximum: 100 }, 3),
);
const bound = fc.constantFrom(5, 64, 255, 1000, 1999, 2000, 4096, 100_000);
const special = fc.oneof(
  bound.map((maxLength) => string(z.string().min(1).max(maxLength), { minLength: 1, maxLength }, "a")),
  fc
    .constantFrom(...PATTERNS)
    .map(([pattern, value]) => string(z.string().regex(new RegExp(pattern)), { pattern }, value)),
  fc.constantFrom(
    string(z.email(), { format: "email" }, "a@example.com"),
    string(z.url(), { format: "uri", minLength: 1, maxLength: 2083 }, "https://example.com/"),
    string(z.uuid(), { format: "uuid" }, UUID),
    string(z.iso.datetime(), { format: "date-time" }, "2026-01-02T03:04:05Z"),
    string(z.iso.date(), { format: "date" }, "2026-01-02"),
    string(z.iso.duration(), { format: "duration" }, "P1D"),
    string(z.ipv4(), { format: "ipv4" }, "192.0.2.1"),
    string(z.base64(), { format: "binary" }, "YQ=="),
    string(z.string().startsWith("/"), { format: "path" }, "/a"),
    string(z.string().endsWith(".md"), { format: "password", writeOnly: true }, "a.md"),
    string(z.string().startsWith("a").endsWith("z"), {}, "az"),
  ),
  fc.constantFrom(
    string(z.literal("on"), { const: "on" }, "on"),
    leaf(z.literal([1, 2]), { type: "integer", enum: [1, 2] }, 1),
    leaf(z.number().gt(0).lte(1), { type: "number", exclusiveMinimum: 0, maximum: 1 }, 0.5),
    leaf(z.int().multipleOf(5), { type: "integer", multipleOf: 5 }, 10),
    leaf(z.union([z.number(), z.string()]), DECIMAL, 1),
    leaf(z.any(), {}, 1),
    leaf(z.looseObject({}), { type: "object", additionalProperties: true }, {}),
    leaf(z.array(z.unknown()), { type: "array", items: {} }, []),
    {
      ...string(z.enum(["s", "m"]), {}, "m"),
      pydantic: (defs) => defs.add("Size", { enum: ["s", "m"], type: "string" }),
    },
  ),
);

const titleOf = (name) => name[0].toUpperCase() + name.slice(1);

function model(fields, extra = "ignore") {
  const make = { ignore: z.object, forbid: z.strictObject, allow: z.looseObject }[extra];
  const zodField = ({ type, presence, description }) => {
    const { zod } = type;
    const field = {
      required: () => zod,
      optional: () => zod.optional(),
      none: () => zod.nullish(),
      default: () => zod.default(type.value(false)),
    }[presence]();
    return description ? field.describe(description) : field;
  };
  const pydanticField = ({ name, type, presence, description }, defs) => {
    let schema = type.pydantic(defs);
    const title = !schema.$ref && { title: titleOf(name) };
    if (presence === "none")
      schema = { anyOf: [...(schema.anyOf ?? [schema]).filter(({ type }) => type !== "null"), NULL], default: null };
    const rest = { ...(presence === "default" && { default: type.value(false) }), ...(description && { description }) };
    // Before 2.9, nothing stood beside a $ref.
    if (defs.isOld && schema.$ref && Object.keys(rest).length > 0) schema = { allOf: [schema] };
    return { ...schema, ...rest, ...title };
  };
  const required = fields.filter(({ presence }) => presence === "required").map(({ name }) => name);
  const body = (defs) => ({
    ...(extra !== "ignore" && { additionalProperties: extra === "allow" }),
    properties: Object.fromEntries(fields.map((field) => [field.name, pydanticField(field, defs)])),
    ...(required.length > 0 && { required }),
    type: "object",
  });
  const given = (usesNull) => fields.filter(({ presence }) => usesNull || presence !== "optional");
  return {
    fields,
    body,
    zod: make(Object.fromEntries(fields.map((field) => [field.name, zodField(field)]))),
    pydantic: (defs) => defs.add("Model", body(defs)),
    value: (usesNull) =>
      Object.fromEntries(
        given(usesNull).map(({ name, type, presence }) => [
          name,
          presence === "optional" ? null : type.value(usesNull),
        ]),
      ),
  };
}

const field = (name, type) => ({ name, type, presence: "required" });

function taggedUnion(models) {
  const members = models.map(({ fields }, at) =>
    model([...fields, field("kind", string(z.literal(`k${at}`), { const: `k${at}` }, `k${at}`))]),
  );
  return {
    zod: z.discriminatedUnion(
      "kind",
      members.map(({ zod }) => zod),
    ),
    pydantic(defs) {
      const oneOf = members.map((member) => member.pydantic(defs));
      const mapping = Object.fromEntries(oneOf.map(({ $ref }, at) => [`k${at}`, $ref]));
      return { discriminator: { mapping, propertyName: "kind" }, oneOf };
    },
    value: members.at(-1).value,
  };
}

/** A model with a list of its own kind. */
function tree({ fields }) {
  const self = {
    zod: z.array(z.lazy(() => made.zod)),
    pydantic: (defs) => ({ type: "array", items: { $ref: defs.current } }),
    value: () => [],
  };
  const made = model([field("children", self), ...fields]);
  return { ...made, isTree: true, pydantic: (defs) => defs.add("Node", made.body) };
}

const { root } = fc.letrec((tie) => {
  const type = tie("type");
  const fields = (minLength, maxLength) =>
    fc.uniqueArray(
      fc.record({
        name: fc.constantFrom("query", "path", "limit", "type", "items", "user_id", "format", "title"),
        type,
        presence: fc.constantFrom("required", "required", "required", "optional", "none", "default"),
        description: fc.constantFrom(undefined, 'What it is, in "words".'),
      }),
      { minLength, maxLength, selector: ({ name }) => name },
    );
  const extra = fc.constantFrom("ignore", "forbid", "forbid", "forbid", "allow");
  const nested = fc.tuple(fields(0, 3), extra).map((parts) => model(...parts));
  const list = (item, zod, rest) => ({
    zod,
    pydantic: (defs) => ({ type: "array", items: item.pydantic(defs), ...rest }),
    value: (usesNull) => [item.value(usesNull)],
  });
  const container = fc.oneof(
    type.map((item) => list(item, z.array(item.zod))),
    fc
      .tuple(type, bound, fc.nat(1))
      .map(([item, maxItems, minItems]) =>
        list(item, z.array(item.zod).min(minItems).max(maxItems), { minItems, maxItems }),
      ),
    common.map((item) => list(item, z.array(item.zod).nonempty(), { uniqueItems: true })),
    type.map((item) => ({
      zod: z.record(z.string(), item.zod),
      pydantic: (defs) => ({ type: "object", additionalProperties: item.pydantic(defs) }),
      value: (usesNull) => ({ key: item.value(usesNull) }),
    })),
    fc.tuple(type, type).map((pair) => ({
      zod: z.tuple(pair.map(({ zod }) => zod)),
      pydantic: (defs) => ({
        type: "array",
        prefixItems: pair.map((one) => one.pydantic(defs)),
        minItems: 2,
        maxItems: 2,
      }),
      value: (usesNull) => pair.map((one) => one.value(usesNull)),
    })),
    fc.tuple(type, fc.oneof(type, fc.constant(leaf(z.null(), NULL, null)))).map((pair) => ({
      zod: z.union(pair.map(({ zod }) => zod)),
      pydantic: (defs) => ({ anyOf: pair.map((one) => one.pydantic(defs)) }),
      value: pair[0].value,
    })),
    nested,
    nested,
    fc.tuple(nested, nested).map(taggedUnion),
    nested.map(tree),
    fc.tuple(nested, common).map(([base, one]) => ({
      ...model([...base.fields, field("more", one)]),
      zod: z.intersection(model(base.fields, "allow").zod, z.looseObject({ more: one.zod })),
    })),
  );
  const top = fc.tuple(fields(1, 4), extra).map((parts) => model(...parts));
  return {
    type: fc.oneof(
      { maxDepth: 3 },
      { arbitrary: common, weight: 4 },
      { arbitrary: special, weight: 3 },
      { arbitrary: container, weight: 3 },
    ),
    root: fc.oneof({ arbitrary: top, weight: 24 }, { arbitrary: top.map(tree), weight: 1 }),
  };
});

function writeAsPydantic(type, isOld) {
  const $defs = {};
  const defs = {
    isOld,
    add(kind, body) {
      const title = kind + Object.keys($defs).length;
      const $ref = `#/$defs/${title}`;
      $defs[title] = {};
      defs.current = $ref;
      $defs[title] = { ...(typeof body === "function" ? body(defs) : body), title };
      return { $ref };
    },
  };
  const top = type.isTree ? type.pydantic(defs) : { ...type.body(defs), title: "Arguments" };
  return { ...(Object.keys($defs).length > 0 && { $defs }), ...top };
}

const WRITERS = [
  (type) => writeAsPydantic(type, false),
  (type) => writeAsPydantic(type, false),
  (type) => writeAsPydantic(type, true),
  (type) => z.toJSONSchema(type.zod, { io: "output" }),
  (type) => z.toJSONSchema(type.zod, { io: "input", target: "draft-7" }),
  (type) => z.toJSONSchema(type.zod, { io: "input", target: "draft-7", reused: "ref" }),
];

/** Each has arguments that fit its `schema`, and the same with null for what is left out, as a strict tool gets them. */
export function generateSchemas(count, seed) {
  return fc
    .sample(fc.noBias(fc.tuple(root, fc.constantFrom(...WRITERS))), { numRuns: count, seed })
    .map(([type, write]) => ({
      schema: JSON.parse(JSON.stringify(write(type))),
      example: type.value(false),
      strictExample: type.value(true),
    }));
}
