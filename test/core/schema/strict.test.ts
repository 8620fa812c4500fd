import Ajv2020 from "ajv/dist/2020";
import { toStrictJsonSchema } from "openai/lib/transform";
import { expect, it } from "vitest";
import { checkArguments } from "../../../src/core/schema/arguments";
import { ToolSet } from "../../../src/core/schema/lint";
import { expectAgreement, SCHEMA_COUNT, SEED } from "./agreement";
import { generateSchemas } from "./generator";
import { chat, madeStrict } from "./support";

const errorsOf = (tool) => new ToolSet([tool]).findings("openai-strict").filter(({ severity }) => severity === "error");

/** What the API refuses by its docs and error messages, and the SDK passes on to it unchecked. */
const isLeftToApi = ({ rule, path, node }) =>
  /ref-siblings|ref-target|unsupported-regex|strict-limits/.test(rule.id) ||
  (rule.id === "schema/strict-missing-type" && node.written !== false) ||
  (["format", "oneOf"].includes(path.at(-1)) && rule.id === "schema/strict-unsupported-keyword");

/** The SDK also tidies what strict mode accepts: it drops a null default, and adds an empty `required`. */
const canonical = (schema) =>
  JSON.stringify(schema, (key, value) => {
    if (key === "required" && Array.isArray(value)) return value.length > 0 ? value.toSorted() : undefined;
    if (key === "default") return undefined;
    return value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  });

/** A schema that the SDK has to repair is not strict as it is written. */
function judge({ function: { parameters } }) {
  try {
    return canonical(toStrictJsonSchema(parameters)) === canonical(parameters) ? "strict" : "not strict";
  } catch {
    return "not strict";
  }
}

it("agrees with the openai SDK's strict transform on generated schemas", async () => {
  await expectAgreement("The SDK", (tool) => (errorsOf(tool).every(isLeftToApi) ? "strict" : "not strict"), judge);
  const stricter = generateSchemas(SCHEMA_COUNT, SEED).filter(
    ({ schema }) => judge(chat(schema)) === "strict" && errorsOf(chat(schema)).length > 0,
  );
  console.log(`${stricter.length} schemas that the SDK passes have an error that only the API reports.`);
});

it("makes tools that the SDK takes as they are, and that accept what they did before", () => {
  const ajv = new Ajv2020({ strict: false, validateFormats: false, validateSchema: false });
  let count = 0;
  for (const { schema, example, strictExample } of generateSchemas(SCHEMA_COUNT, SEED)) {
    const written = JSON.stringify(chat(schema));
    expect(checkArguments(schema, JSON.stringify(example)).violations, written).toEqual([]);
    const tool = JSON.parse(madeStrict(written, "a.json"));
    const { parameters, strict } = tool.function;
    if (!strict) {
      // Only a map, or a value of any type, cannot be written in strict mode.
      const causes = errorsOf(tool).filter(({ rule }) => /additional-properties|missing-type/.test(rule.id));
      expect(causes.length, written).toBeGreaterThan(0);
      continue;
    }
    count++;
    expect([judge(tool), errorsOf(tool)], written).toEqual(["strict", []]);
    expect(ajv.validate({ ...parameters, $schema: undefined }, strictExample), written).toBe(true);
  }
  console.log(`${count} of ${SCHEMA_COUNT} schemas became strict.`);
  expect(count).toBeGreaterThan(SCHEMA_COUNT / 2);
});
