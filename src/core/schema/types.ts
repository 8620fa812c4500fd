import { asArray, isObject, type JsonObject } from "../json/values";

export type Path = readonly (string | number)[];

export const JSON_TYPES: readonly unknown[] = ["string", "number", "integer", "boolean", "object", "array", "null"];

/** The entries of `type`, as written. */
export function typesOf({ type }: JsonObject): readonly unknown[] {
  return type === undefined || Array.isArray(type) ? asArray(type) : [type];
}

/** The types a schema admits, with OpenAPI's `nullable`. Undefined if it names none, or one that does not exist. */
export function allowedTypes(schema: JsonObject): readonly string[] | undefined {
  const types = typesOf(schema) as readonly string[];
  if (types.length === 0 || !types.every((type) => JSON_TYPES.includes(type))) return undefined;
  return schema.nullable === true && !types.includes("null") ? [...types, "null"] : types;
}

export function kindOf(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

export function isSchema(value: unknown): boolean {
  return isObject(value) || typeof value === "boolean";
}

/** Unlike assignment, it takes `__proto__` as a name like any other. */
export function setMember(holder: Record<string, unknown>, key: string, value: unknown): void {
  if (key !== "__proto__") holder[key] = value;
  else Object.defineProperty(holder, key, { value, enumerable: true, writable: true, configurable: true });
}

/** One text for all values that JSON Schema calls equal. */
export function canonicalize(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalize).join()}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const members = Object.keys(value).map((key) => `${JSON.stringify(key)}:${canonicalize(value[key])}`);
  return `{${members.sort().join()}}`;
}
