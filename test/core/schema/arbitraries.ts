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
