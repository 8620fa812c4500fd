import fc from "fast-check";

// Few names and small values, so that random schemas and random values often meet.
const name = fc.constantFrom("a", "b", "type", "é😀");
const count = fc.nat(3);
const number = fc.constantFrom(-1, 0, 1, 2, 2.5, 6);
const type = fc.constantFrom("string", "number", "integer", "boolean", "object", "array", "null");
const names = fc.uniqueArray(name, { maxLength: 2 });
const mapOf = (member, key = name) => fc.dictionary(key, member, { maxKeys: 3, noNullPrototype: true });

export const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(name, fc.constantFrom("", "ab", 'a"\n', null, true, false), number),
    fc.array(tie("value"), { maxLength: 3 }),
    mapOf(tie("value")),
  ),
}));

/** An object of a few of the given keywords. */
export function someOf(keywords, maxLength = 3) {
  const entries = Object.entries(keywords).map(([key, operand]) => fc.tuple(fc.constant(key), operand));
  return fc.array(fc.oneof(...entries), { minLength: 1, maxLength }).map(Object.fromEntries);
}

/** Valid schemas of one dialect. A `$ref` to the root stands only where it consumes a level of the value. */
export function validSchema(dialect) {
  return fc.letrec((tie) => {
    const inner = tie("schema");
    const child = fc.oneof({ arbitrary: inner, weight: 5 }, { arbitrary: fc.constant({ $ref: "#" }), weight: 1 });
    const several = fc.array(inner, { minLength: 1, maxLength: 3 });
    const assertions = {
      type: fc.oneof(type, fc.uniqueArray(type, { minLength: 1, maxLength: 3 })),
      enum: fc.uniqueArray(value, { minLength: 1, maxLength: 3, selector: JSON.stringify }),
      const: value,
      required: names,
      pattern: fc.constantFrom("^a", "^.$", "^(a|b)+$"),
      multipleOf: fc.constantFrom(2, 0.5),
      uniqueItems: fc.boolean(),
      ...Object.fromEntries(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"].map((key) => [key, number])),
      ...Object.fromEntries(
        ["Length", "Items", "Properties"].flatMap((noun) => [`min${noun}`, `max${noun}`]).map((key) => [key, count]),
      ),
    };
    const ofDialect =
      dialect === "draft-07"
        ? { items: fc.oneof(child, several), additionalItems: child, dependencies: mapOf(fc.oneof(names, inner)) }
        : { items: child, prefixItems: several, dependentRequired: mapOf(names), dependentSchemas: mapOf(inner) };
    const applicators = {
      ...ofDialect,
      ...Object.fromEntries(["anyOf", "oneOf", "allOf"].map((key) => [key, several])),
      ...Object.fromEntries(["not", "if", "then", "else", "propertyNames"].map((key) => [key, inner])),
      properties: mapOf(child),
      patternProperties: mapOf(child, fc.constantFrom("^a", "e$")),
      additionalProperties: child,
    };
    const mixed = fc.tuple(someOf(assertions, 1), someOf(applicators)).map((parts) => Object.assign({}, ...parts));
    return { schema: fc.oneof({ maxDepth: 3 }, someOf(assertions), fc.boolean(), someOf(applicators), mixed) };
  }).schema;
}

const { flawed } = fc.letrec((tie) => {
  const inner = tie("flawed");
  const slot = fc.oneof({ arbitrary: inner, weight: 9 }, { arbitrary: fc.boolean(), weight: 1 });
  const flat = {
    type: fc.oneof(type, fc.constantFrom("str", "dict", "list", "Any", ["int", null], ["null", "null"])),
    required: fc.oneof(fc.boolean(), fc.array(name, { maxLength: 3 }), name),
    $ref: fc.constantFrom("#", "#/$defs/a", "#/definitions/a", "#/$defs/b", "#/properties/a"),
    $schema: fc.constant("https://json-schema.org/draft/2020-12/schema"),
    pattern: fc.constantFrom("^\\d+$", "[\\w-]\\s", "^[\\-\\d]$"),
    format: fc.constantFrom("uri", "date"),
    description: fc.constantFrom("a: b # c // d", null),
    exclusiveMinimum: fc.boolean(),
    minimum: fc.constantFrom(1, "2"),
    default: value,
    const: value,
    enum: fc.array(value, { maxLength: 2 }),
  };
  const deep = {
    properties: fc.oneof(mapOf(slot), mapOf(slot), fc.constant([])),
    items: fc.oneof(
      slot,
      inner.map((one) => [one, structuredClone(one)]),
    ),
    anyOf: fc.array(slot, { maxLength: 2 }),
    oneOf: fc.array(inner, { maxLength: 2 }),
    allOf: fc.array(inner, { maxLength: 2 }),
  };
  const mixed = fc.tuple(someOf(flat), someOf(deep, 2)).map((parts) => Object.assign({}, ...parts));
  return { flawed: fc.oneof({ maxDepth: 2 }, someOf(flat, 4), mixed) };
});

const flawedTool = fc
  .record({
    name: fc.constantFrom("a", "b"),
    key: fc.constantFrom("parameters", "parameters", "inputSchema"),
    root: fc.record(
      { type: fc.constant("object"), properties: mapOf(flawed), $defs: mapOf(flawed) },
      { requiredKeys: [] },
    ),
    isChat: fc.boolean(),
  })
  .map(({ name, key, root, isChat }) =>
    isChat ? { type: "function", function: { name, [key]: root } } : { name, [key]: root },
  );

/** Lists of tools with the mistakes that people and generators make, some with a tool repeated. */
export const flawedTools = fc
  .tuple(fc.array(flawedTool, { minLength: 1, maxLength: 2 }), fc.nat(4))
  .map(([tools, at]) => JSON.parse(JSON.stringify(at === 0 ? [tools[0], ...tools] : tools).replaceAll("\\n", "")));
