/** Libraries that few schemas need. The validator cannot wait for `import()`, and a `require` runs only when reached. */

declare const require: (module: string) => unknown;

export function loadFormats(): Readonly<Record<string, unknown>> {
  return (require("ajv-formats/dist/formats") as typeof import("ajv-formats/dist/formats")).fullFormats;
}

/** The meta-schemas of draft-07 and 2020-12, which a tool that takes a schema as an argument refers to. */
export function loadMetaSchemas(): unknown[] {
  return [
    require("ajv/dist/refs/json-schema-draft-07.json"),
    require("ajv/dist/refs/json-schema-2020-12/schema.json"),
    require("ajv/dist/refs/json-schema-2020-12/meta/applicator.json"),
    require("ajv/dist/refs/json-schema-2020-12/meta/content.json"),
    require("ajv/dist/refs/json-schema-2020-12/meta/core.json"),
    require("ajv/dist/refs/json-schema-2020-12/meta/format-annotation.json"),
    require("ajv/dist/refs/json-schema-2020-12/meta/meta-data.json"),
    require("ajv/dist/refs/json-schema-2020-12/meta/unevaluated.json"),
    require("ajv/dist/refs/json-schema-2020-12/meta/validation.json"),
  ];
}
