import { asArray, asObject } from "../../json/values";
import { formatNumber, quoted } from "../../util/words";
import { COMBINATORS, UNIONS } from "../lint/keywords";
import type { SchemaNode } from "../lint/node";
import { featuresOf } from "../lint/regex";
import { constToEnum, inlineFix, removeFix } from "../lint/repairs";
import { at, atRoot, type Fix, LINKS, type SchemaReport, type SchemaRule, safeFix } from "../lint/rule";
import type { SchemaTarget } from "../targets";
import { validPattern } from "./patterns";

const GEMINI_KEEPS = new Set(
  [
    "type format title description nullable enum items properties required anyOf default example pattern",
    "propertyOrdering minimum maximum minLength maxLength minItems maxItems minProperties maxProperties",
  ].flatMap((line) => line.split(" ")),
);
const OLLAMA_KEEPS = ["type", "description", "enum", "items", "anyOf", "properties", "required"];
const NEVER_ENFORCED = ["not", "if", "dependentRequired", "dependentSchemas", "contains"];
const BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
const LLAMA_MAX_REPEATS = 2000;

function geminiFault(node: SchemaNode, keyword: string): SchemaReport | false {
  const value = node.schema[keyword];
  if (keyword === "type" && Array.isArray(value)) return at(node, keyword, "Gemini takes one type, not a list.");
  if (keyword === "enum" && asArray(value).some((one) => typeof one !== "string")) {
    return at(node, keyword, "Gemini takes only strings in an enum.");
  }
  if (GEMINI_KEEPS.has(keyword)) return false;
  let fix: Fix | undefined;
  if (keyword === "$schema") fix = removeFix(node.schema, keyword);
  if (keyword === "const" && typeof value === "string") fix = constToEnum(node);
  return at(node, keyword, `Gemini's schema has no ${quoted(keyword)}.`, fix);
}

/** Ollama reads these schemas into a struct of its own. What is under `items` or `$defs` it keeps whole. */
function isOllamaProperty({ parent, keyword }: SchemaNode): boolean {
  if (!parent?.parent) return keyword === "properties";
  return (keyword === "properties" || keyword === "anyOf") && isOllamaProperty(parent);
}

function droppedByOllama(node: SchemaNode): SchemaReport[] {
  const matters = (keyword: string): boolean => {
    if (!node.parent) return keyword === "$ref" || COMBINATORS.includes(keyword);
    if (keyword === "additionalProperties") return node.schema[keyword] !== false;
    return keyword !== "title" && keyword !== "$schema" && !OLLAMA_KEEPS.includes(keyword);
  };
  if (node.parent && !isOllamaProperty(node)) return [];
  return Object.keys(node.schema)
    .filter(matters)
    .map((keyword) => {
      let fix: Fix | undefined;
      if (keyword === "$ref") fix = inlineFix(node);
      if (keyword === "const") fix = constToEnum(node);
      return at(node, keyword, `Ollama drops ${quoted(keyword)}, so the model never sees it.`, fix);
    });
}

function unenforced(node: SchemaNode, target: SchemaTarget): (SchemaReport | false)[] {
  const { schema } = node;
  const isLlama = target === "llama.cpp";
  const skips = (keywords: readonly string[], when = true, where = ""): SchemaReport[] =>
    keywords
      .filter((keyword) => when && node.has(keyword))
      .map((keyword) => at(node, keyword, `The grammar does not enforce ${keyword}${where}.`));
  const pattern = isLlama ? undefined : validPattern(node);
  const isTooLong = isLlama && !node.has("pattern") && Number(schema.maxLength) >= LLAMA_MAX_REPEATS;
  return [
    ...skips(NEVER_ENFORCED),
    ...skips(["uniqueItems"], schema.uniqueItems === true),
    ...skips(["multipleOf"], isLlama || node.hasType("number")),
    ...skips(["minLength", "maxLength"], node.has("pattern"), " beside a pattern"),
    ...skips(["allOf"], !isLlama && asArray(schema.allOf).length > 1, " of several schemas: any value passes"),
    ...skips(["pattern"], pattern !== undefined && featuresOf(pattern).has("lookahead"), " where it looks ahead"),
    ...skips(BOUNDS, isLlama && node.hasType("number"), " on a number, only on an integer"),
    ...skips(["patternProperties"], isLlama),
    isTooLong && at(node, "maxLength", `At ${formatNumber(LLAMA_MAX_REPEATS)} or more it can cost the whole grammar.`),
  ];
}

function booleanSchema(node: SchemaNode, target: SchemaTarget): SchemaReport | false {
  if (typeof node.written !== "boolean") return false;
  const isRead =
    target === "ollama" ? isOllamaProperty(node) : ["properties", "items", ...UNIONS].includes(node.keyword);
  const fix = node.written ? safeFix("Change true to {}", () => node.replace({})) : undefined;
  return isRead && { path: node.path(), message: `${target} cannot read ${node.written} as a schema.`, fix };
}

export const SERVER_RULES: readonly SchemaRule[] = [
  {
    id: "schema/gemini-keyword",
    severity: "warning",
    targets: ["gemini"],
    reason:
      "Gemini's native `parameters` field takes a subset of OpenAPI: it rejects other keywords, a list of types and an enum of anything but strings. Evidence for the compatible endpoint is thin.",
    fixes: "Drop `$schema`; write a string `const` as an `enum` of one value.",
    docs: "https://github.com/zed-industries/zed/issues/44875",
    checkNode: (node) => Object.keys(node.schema).map((keyword) => geminiFault(node, keyword)),
  },
  {
    id: "schema/anthropic-property-name",
    severity: "error",
    targets: ["anthropic"],
    reason: "Anthropic rejects a top-level property name such as `filter[id]` or `$top`.",
    docs: "https://github.com/beautyfree/appstore-connect-mcp/issues/2",
    checkNode: atRoot((root) =>
      Object.keys(asObject(root.schema.properties))
        .filter((name) => !/^[\w.-]{1,64}$/.test(name))
        .map((name) => ({
          path: root.path("properties", name),
          message: `The name ${quoted(name)} must be 1 to 64 letters, digits, _, . or -.`,
        })),
    ),
  },
  {
    id: "schema/dropped-keyword",
    severity: "warning",
    targets: ["ollama", "anthropic"],
    reason:
      "Both ignore `strict: true` on a Chat tool. Of a property, Ollama keeps only `type`, `description`, `enum`, `items`, `anyOf`, `properties` and `required`, so one made of `$ref` or `oneOf` reaches the model as `{}`. It also drops a combinator or `$ref` at the root.",
    fixes: "Inline the `$ref`; write `const` as an `enum`.",
    docs: "https://github.com/ollama/ollama/blob/fb30760996871fa9460115c753afd2c60d4ab0f7/api/types.go",
    checkTool: (tool, target) =>
      tool.shape === "nested" &&
      tool.strict && { path: tool.path("strict"), message: `strict is ignored by ${target}.` },
    checkNode: (node, target) => target === "ollama" && droppedByOllama(node),
  },
  {
    id: "schema/unenforced-keyword",
    severity: "warning",
    targets: ["xgrammar", "llama.cpp"],
    reason:
      "The grammar is built without this keyword, so the model can break it and your handler must check. vLLM refuses several such keywords for xgrammar in a plain JSON constraint.",
    docs: "https://github.com/ggml-org/llama.cpp/blob/075b161d6e9518cae60d260e5d353b055c3e1b81/grammars/README.md",
    checkNode: unenforced,
  },
  {
    id: "schema/unsupported-subschema",
    severity: "error",
    targets: ["llama.cpp", "ollama"],
    reason:
      'Both answer 400 to `true` or `false` as the schema of a property or an alternative. llama.cpp also refuses it in `items`, and any `$ref` that does not start with `#/`, such as the `"#"` that zod writes for a recursive root.',
    fixes: "`true` to `{}`.",
    docs: LINKS.llamaSchema,
    checkNode: (node, target) => {
      const ref = node.schema.$ref;
      if (target !== "llama.cpp" || typeof ref !== "string" || ref.startsWith("#/")) return booleanSchema(node, target);
      return at(node, "$ref", `llama.cpp follows only a $ref that starts with #/, not ${quoted(ref)}.`);
    },
  },
];
