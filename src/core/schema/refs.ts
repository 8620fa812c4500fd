import { isObject } from "../json/values";
import { isSchema, type Path } from "./types";

interface RefTarget {
  schema: unknown;
  /** From the root schema. */
  path: Path;
}

const DATA_KEYWORDS = ["default", "examples", "enum", "const"];

/** Resolves `$ref`s within one schema: JSON pointers, anchors and `$id`s. Nothing is ever fetched. */
export class Refs {
  private readonly resolved = new Map<string, RefTarget | undefined>();
  private names: Map<string, RefTarget> | undefined;

  constructor(private readonly root: unknown) {}

  resolve(ref: string): RefTarget | undefined {
    if (!this.resolved.has(ref)) this.resolved.set(ref, this.find(ref));
    return this.resolved.get(ref);
  }

  private find(ref: string): RefTarget | undefined {
    const hash = ref.includes("#") ? ref.indexOf("#") : ref.length;
    const fragment = ref.slice(hash + 1);
    if (fragment !== "" && !fragment.startsWith("/")) return this.named(`#${fragment}`);
    const base = hash === 0 ? { schema: this.root, path: [] } : this.named(ref.slice(0, hash));
    // Generators differ on whether they percent-encode a name such as `Page[Item]`.
    return base && (follow(base, percentDecoded(fragment)) ?? follow(base, fragment));
  }

  private named(name: string): RefTarget | undefined {
    if (!this.names) {
      this.names = new Map();
      collectNames(this.root, [], this.names);
    }
    return this.names.get(name);
  }
}

/** The `$ref` that leads to a path. */
export function refTo(path: Path): string {
  const steps = path.map((key) => String(key).replaceAll("~", "~0").replaceAll("/", "~1").replaceAll("%", "%25"));
  return ["#", ...steps].join("/");
}

function follow(base: RefTarget, pointer: string): RefTarget | undefined {
  let { schema } = base;
  const path = [...base.path];
  for (const step of pointer.split("/").slice(1)) {
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
    if (typeof schema !== "object" || schema === null || !Object.hasOwn(schema, key)) return undefined;
    path.push(Array.isArray(schema) ? Number(key) : key);
    schema = Reflect.get(schema, key);
  }
  return isSchema(schema) ? { schema, path } : undefined;
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function collectNames(schema: unknown, path: Path, names: Map<string, RefTarget>): void {
  if (typeof schema !== "object" || schema === null) return;
  if (isObject(schema)) {
    if (typeof schema.$id === "string") names.set(schema.$id.replace(/#$/, ""), { schema, path });
    for (const anchor of [schema.$anchor, schema.$dynamicAnchor]) {
      if (typeof anchor === "string") names.set(`#${anchor}`, { schema, path });
    }
  }
  for (const [key, member] of Object.entries(schema)) {
    if (!DATA_KEYWORDS.includes(key)) collectNames(member, [...path, Array.isArray(schema) ? Number(key) : key], names);
  }
}
