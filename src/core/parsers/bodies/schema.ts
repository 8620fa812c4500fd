import { asArray, asObject, asText, isObject, type JsonObject } from "../../json/values";
import { Refs } from "../../schema/refs";
import { kindOf, typesOf } from "../../schema/types";

const LOOSE_TYPE_NAMES = new Map(
  Object.entries({
    string: "str text varchar char enum",
    integer: "int int32 int64 uint uint32 uint64 long short unsigned",
    number: "float float32 float64 double",
    boolean: "bool",
    object: "dict",
    array: "arr list sequence",
  }).flatMap(([type, names]) => names.split(" ").map((name) => [name, type] as const)),
);

/** What a tool's JSON Schema says of one place in the arguments, across all its alternatives. */
export class Schema {
  private readonly branches: JsonObject[];

  private constructor(
    private readonly root: unknown,
    private readonly refs: Refs,
    nodes: readonly unknown[],
  ) {
    // A set visits what is added while it is walked, and only once: references may form a loop.
    const found = new Set(nodes.filter(isObject));
    for (const { anyOf, oneOf, allOf, $ref } of found) {
      for (const node of [anyOf, oneOf, allOf].flatMap(asArray)) if (isObject(node)) found.add(node);
      if (typeof $ref === "string") found.add(asObject(refs.resolve($ref)?.schema));
    }
    this.branches = [...found];
  }

  static of(parameters: unknown): Schema {
    return new Schema(parameters, new Refs(parameters), [parameters]);
  }

  get isKnown(): boolean {
    return this.branches.length > 0;
  }

  /** The types permitted; none if the schema names none. */
  types(): Set<string> {
    const types = new Set<string>();
    for (const branch of this.branches) {
      for (const type of typesOf(branch)) {
        const name = asText(type).trim().toLowerCase();
        if (name !== "") types.add(LOOSE_TYPE_NAMES.get(name) ?? name);
      }
      for (const value of asArray(branch.enum)) types.add(Number.isInteger(value) ? "integer" : kindOf(value));
    }
    return types;
  }

  /** A parameter that the tool does not declare has no schema; the members of a nested map do. */
  member(key: string): Schema {
    return this.child((branch) => {
      const properties = asObject(branch.properties);
      if (Object.hasOwn(properties, key)) return properties[key];
      return branch === this.root ? undefined : branch.additionalProperties;
    });
  }

  item(index: number): Schema {
    return this.child(({ prefixItems, items }) => asArray(prefixItems ?? items)[index] ?? items);
  }

  private child(pick: (branch: JsonObject) => unknown): Schema {
    return this.isKnown ? new Schema(this.root, this.refs, this.branches.map(pick)) : this;
  }
}
