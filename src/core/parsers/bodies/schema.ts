import { asArray, asObject, asText, isObject, type JsonObject } from "../../json/values";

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
    nodes: readonly unknown[],
  ) {
    // A set visits what is added while it is walked, and only once: references may form a loop.
    const found = new Set(nodes.filter(isObject));
    for (const { anyOf, oneOf, allOf, $ref } of found) {
      for (const node of [anyOf, oneOf, allOf].flatMap(asArray)) if (isObject(node)) found.add(node);
      if (typeof $ref === "string") found.add(this.resolve($ref));
    }
    this.branches = [...found];
  }

  static of(parameters: unknown): Schema {
    return new Schema(parameters, [parameters]);
  }

  get isKnown(): boolean {
    return this.branches.length > 0;
  }

  /** The types permitted; none if the schema names none. */
  types(): Set<string> {
    const types = new Set<string>();
    for (const branch of this.branches) {
      for (const type of [branch.type].flat()) {
        const name = asText(type).trim().toLowerCase();
        if (name !== "") types.add(LOOSE_TYPE_NAMES.get(name) ?? name);
      }
      for (const value of asArray(branch.enum)) types.add(typeOf(value));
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
    return this.isKnown ? new Schema(this.root, this.branches.map(pick)) : this;
  }

  private resolve(reference: string): JsonObject {
    const [document, ...steps] = reference.split("/");
    let node = document === "#" ? this.root : undefined;
    for (const step of steps) node = asObject(node)[step.replaceAll("~1", "/").replaceAll("~0", "~")];
    return asObject(node);
  }
}

function typeOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return Number.isInteger(value) ? "integer" : typeof value;
}
