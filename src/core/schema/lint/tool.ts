import { asObject, asText, isObject, type JsonObject } from "../../json/values";
import { PatternMatcher } from "../matcher";
import type { SchemaTarget } from "../targets";
import type { Path } from "../types";
import { type Editable, SchemaNode, schemaNodes } from "./node";

export const SCHEMA_KEYS: readonly string[] = ["parameters", "inputSchema", "input_schema"];

/** Where a request, a `tools/list` result or a Gemini tool keeps its list. */
const LIST_KEYS = ["tools", "functions", "functionDeclarations", "function_declarations"];
/** A JSON-RPC answer and a line of a batch file wrap those. */
const WRAPPER_KEYS = ["result", "body"];
const REQUEST_KEYS = ["model", "messages", "input", "prompt"];
const PLAIN_TOOL_KEYS = ["name", "description", "strict"];

/** `bare` is MCP, Anthropic or the old `functions` list: a name and a schema with nothing around them. */
type Shape = "nested" | "flat" | "bare";

/** One entry of a list of tools, however malformed. */
export class Tool {
  readonly shape: Shape;
  /** The object that holds the name and the schema. */
  readonly definition: Editable;
  readonly schemaKey: string | undefined;
  /** Every schema in it, the root first; none if the root is no schema. */
  readonly nodes: readonly SchemaNode[];

  constructor(
    readonly entry: unknown,
    readonly entryPath: Path,
    /** The list that holds the entry, unless it stands alone. */
    readonly list: unknown[] | undefined,
    readonly matcher: PatternMatcher,
  ) {
    const outer = asObject(entry);
    const flatShape = outer.type === "function" ? "flat" : "bare";
    this.shape = isObject(outer.function) ? "nested" : flatShape;
    this.definition = isObject(outer.function) ? outer.function : outer;
    this.schemaKey = SCHEMA_KEYS.find((key) => (this.definition[key] ?? null) !== null);
    const { schema } = this;
    const isWalkable = isObject(schema) && !isPropertyMap(schema);
    this.nodes = isWalkable ? schemaNodes(new SchemaNode(schema, undefined, this.path(this.schemaKey ?? ""))) : [];
  }

  get name(): string {
    return asText(this.definition.name);
  }

  get schema(): unknown {
    return this.schemaKey && this.definition[this.schemaKey];
  }

  get strict(): boolean {
    return this.definition.strict === true;
  }

  /** The path of its definition, or of something in it. */
  path(...further: Path): Path {
    return [...this.entryPath, ...(this.shape === "nested" ? ["function"] : []), ...further];
  }

  targetUnder(target: SchemaTarget): SchemaTarget {
    return target === "openai" && this.strict ? "openai-strict" : target;
  }
}

/** `{ "city": { "type": "string" } }`: the properties with no schema around them. Its keys are names, not keywords. */
export function isPropertyMap(schema: JsonObject): boolean {
  const members = Object.values(schema);
  return members.every(isObject) && members.some((member) => typeof asObject(member).type === "string");
}

/** The lists of tools in a document. A request without tools has one that is empty; other documents have none. */
export function findToolLists(document: unknown): Tool[][] {
  const lists: Tool[][] = [];
  const matcher = new PatternMatcher();

  const readList = (list: unknown[], path: Path): void => {
    const tools: Tool[] = [];
    lists.push(tools);
    for (const [index, entry] of list.entries()) {
      if (readHolder(entry, [...path, index]) || isBuiltIn(entry)) continue;
      tools.push(new Tool(entry, [...path, index], list, matcher));
    }
  };

  const readHolder = (holder: unknown, path: Path): boolean => {
    if (!isObject(holder) || isFunctionTool(holder)) return false;
    const before = lists.length;
    for (const key of LIST_KEYS) {
      const list = holder[key];
      if (Array.isArray(list)) readList(list, [...path, key]);
      else if (isObject(list)) lists.push([new Tool(list, [...path, key], undefined, matcher)]);
    }
    for (const key of WRAPPER_KEYS) readHolder(holder[key], [...path, key]);
    if (lists.length === before && REQUEST_KEYS.some((key) => key in holder) && !("name" in holder)) lists.push([]);
    return lists.length > before;
  };

  if (Array.isArray(document)) readList(document, []);
  else if (!readHolder(document, []) && isLoneTool(document)) lists.push([new Tool(document, [], undefined, matcher)]);
  return lists;
}

function isFunctionTool(entry: JsonObject): boolean {
  if (entry.type === "function" || "function" in entry) return true;
  return "name" in entry && SCHEMA_KEYS.some((key) => key in entry);
}

/** `web_search`, `mcp`, `custom` and their kin take no JSON Schema. */
function isBuiltIn(entry: unknown): boolean {
  return isObject(entry) && typeof entry.type === "string" && entry.type !== "object" && !isFunctionTool(entry);
}

function isLoneTool(document: unknown): boolean {
  if (!isObject(document)) return false;
  if (isFunctionTool(document) || SCHEMA_KEYS.some((key) => key in document)) return true;
  return "name" in document && Object.keys(document).every((key) => PLAIN_TOOL_KEYS.includes(key));
}
