import { asArray, asObject, jsonEqual } from "../../json/values";
import { typesOf } from "../types";
import { DEFINITIONS, operandOf } from "./keywords";
import type { Editable, SchemaNode } from "./node";
import { type Fix, safeFix } from "./rule";

const MAX_INLINED_SCHEMAS = 1000;
const ANNOTATIONS = ["title", "description", "default", "examples", "deprecated", "$comment"];
/** A copy must not claim the names of its original, and its `$ref`s still lead to the original's definitions. */
const NOT_COPIED = ["$id", "$anchor", "$dynamicAnchor", "$schema", ...DEFINITIONS];

/** Unlike assignment, it takes `__proto__` as a name like any other. */
function setMember(holder: Editable, key: string, value: unknown): void {
  Object.defineProperty(holder, key, { value, enumerable: true, writable: true, configurable: true });
}

export function setFix(holder: Editable, key: string, value: unknown, title: string): Fix {
  return safeFix(title, () => setMember(holder, key, value));
}

export function removeFix(holder: Editable, key: string): Fix {
  return safeFix(`Remove ${key}`, () => delete holder[key]);
}

export function renameKey(holder: Editable, from: string, to: string, value: unknown = holder[from]): void {
  delete holder[from];
  setMember(holder, to, value);
}

export function constToEnum({ schema }: SchemaNode): Fix | undefined {
  if (schema.enum !== undefined) return undefined;
  return safeFix("Write const as an enum of one value", () => {
    if (typeof schema.const === "string") schema.type ??= "string";
    renameKey(schema, "const", "enum", [schema.const]);
  });
}

/** Lists that a fix made. Any other may be shared with another schema by a YAML alias, so it is copied first. */
const ownLists = new WeakSet<readonly unknown[]>();

export function addRequired(schema: Editable, name: string): void {
  const list = asArray(schema.required);
  const own = (ownLists.has(list) ? list : [...list]) as unknown[];
  ownLists.add(own);
  own.push(name);
  schema.required = own;
}

/** Whether a name can be added to `required` without overwriting something else. */
export function takesRequired({ required }: Editable): boolean {
  return required === undefined || Array.isArray(required);
}

/** Replaces a `$ref` with what it leads to, unless that is recursive, huge, or at odds with the keywords beside it. */
export function inlineFix(node: SchemaNode): Fix | undefined {
  if (!node.target || !expandsFinitely(node.target)) return undefined;
  const chain = [node];
  for (const link of chain) if (link.target) chain.push(link.target);
  const last = chain.at(-1) as SchemaNode;
  const fits = (link: SchemaNode, at: number): boolean =>
    Object.entries(link.schema).every(([key, value]) => {
      if (link === last || key === "$ref" || ANNOTATIONS.includes(key)) return true;
      if (operandOf(key, value)?.holdsSchemas) return false;
      return chain.slice(at + 1).every((next) => !next.has(key) || jsonEqual(value, next.schema[key]));
    });
  if (last.written === false || last.has("$ref") || !chain.every(fits)) return undefined;
  return safeFix("Inline the definition", () => {
    const { schema } = node;
    // Through JSON, so that the copy shares no part with itself either.
    const copies = chain.slice(1).flatMap((link) => Object.entries(JSON.parse(JSON.stringify(link.schema))));
    delete schema.$ref;
    for (const [key, value] of copies) {
      if (key !== "$ref" && !Object.hasOwn(schema, key) && !NOT_COPIED.includes(key)) setMember(schema, key, value);
    }
  });
}

function expandsFinitely(start: SchemaNode): boolean {
  const expansion = [start];
  for (const node of expansion) {
    if (expansion.length + node.children.length > MAX_INLINED_SCHEMAS) return false;
    expansion.push(...node.children, ...(node.target ? [node.target] : []));
  }
  return true;
}

function admitsNull(schema: Editable): boolean {
  return typesOf(schema).includes("null") || asArray(schema.enum).includes(null);
}

/** A copy of a schema that also admits `null`, changed as little as will do. */
export function nullable({ schema, target }: SchemaNode): Editable {
  const copy = { ...schema };
  const widen = (key: string, list: readonly unknown[], addition: unknown): void => {
    if (!list.includes(addition)) copy[key] = [...list, addition];
  };
  if ("const" in copy && !("enum" in copy)) renameKey(copy, "const", "enum", [copy.const]);
  if (copy.type !== undefined) widen("type", typesOf(copy), "null");
  if (Array.isArray(copy.enum)) widen("enum", copy.enum, null);
  if (copy.$ref !== undefined && copy.anyOf === undefined && !(target && admitsNull(target.schema))) {
    renameKey(copy, "$ref", "anyOf", [{ $ref: copy.$ref }]);
  }
  if (copy.allOf !== undefined && copy.anyOf === undefined) {
    const parts = asArray(copy.allOf);
    renameKey(copy, "allOf", "anyOf", parts.length === 1 ? parts : [{ allOf: parts }]);
  }
  for (const union of ["anyOf", "oneOf"]) {
    const members = copy[union];
    if (Array.isArray(members) && !members.map(asObject).some(admitsNull)) widen(union, members, { type: "null" });
  }
  return copy;
}
