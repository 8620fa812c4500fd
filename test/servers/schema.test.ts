import { createReadStream, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text as streamText } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { startLlama, startOllama } from "../../scripts/rig/model-servers.mjs";
import { ToolSet } from "../../src/core/schema/lint";
import { expectAgreement } from "../core/schema/agreement";
import { chat, closed, fixedAll, object, withX } from "../core/schema/support";

const text = { type: "string" };
const list = (items) => ({ type: "array", items });
const $defs = { A: { $anchor: "a", type: "integer", minimum: 1 } };
const QUESTION = { model: "scripted", messages: [{ role: "user", content: "hi" }] };

async function post(url, body) {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body) });
  return { refused: !response.ok, ...(await response.json()) };
}

const findingsOf = (tool, target) => new ToolSet([tool]).findings(target);
const hasError = (tool, target) => findingsOf(tool, target).some(({ severity }) => severity === "error");
const warnsOf = (tool, target, id, keyword) =>
  findingsOf(tool, target).some(({ rule, path }) => rule.id === id && path.at(-1) === keyword);
const fixed = (tool, target) => JSON.parse(fixedAll(JSON.stringify(tool), "a.json", target));

/** Schemas that one server reads and the other may not. */
const SUBSCHEMAS = [
  text,
  true,
  false,
  { anyOf: [true, text] },
  list(true),
  list(closed({ y: true })),
  list({ $ref: "#" }),
  { $ref: "#a" },
  { $ref: "#/$defs/A" },
  object({}, { additionalProperties: true }),
];

describe("llama.cpp", () => {
  const folder = mkdtempSync(join(tmpdir(), "deltascope-log-"));
  const logFile = join(folder, "llama.log");
  let server: Awaited<ReturnType<typeof startLlama>>;
  const start = async () => {
    server = await startLlama("--ctx-size", "32768", "--parallel", "1", "--verbose", "--log-file", logFile);
  };
  beforeAll(start);
  afterAll(async () => {
    await server?.stop();
    rmSync(folder, { recursive: true });
  });

  /** A grammar that fails to parse is dropped with no sign but a line in the log. */
  async function ask(tool) {
    const from = statSync(logFile).size;
    const log = () => streamText(createReadStream(logFile, { start: from }));
    const { refused, id } = await post(`${server.url}/chat/completions`, { ...QUESTION, tools: [tool], max_tokens: 1 });
    if (refused) return { refused };
    await expect.poll(async () => (await log()).includes(id), { timeout: 10_000, interval: 5 }).toBe(true);
    const lines = await log();
    const [, grammar] = /Grammar \(tool_calls\): (.+?)\n\d/s.exec(lines);
    return { refused, lost: lines.includes("failed to parse grammar"), grammar };
  }

  async function judge(tool) {
    const { refused, lost, crashed } = await ask(tool).catch(() => ({ crashed: true }));
    if (crashed) {
      await server.stop();
      await start();
      return "crashed";
    }
    return refused ? "refused" : lost ? "grammar lost" : "accepted";
  }

  function verdictOf(tool) {
    if (warnsOf(tool, "llama.cpp", "schema/recursive-all-of", "allOf")) return "crashed";
    if (hasError(tool, "llama.cpp")) return "refused";
    const isLost = findingsOf(tool, "llama.cpp").some(({ message }) => message.includes("drops the whole grammar"));
    return isLost ? "grammar lost" : "accepted";
  }

  it.each([...SUBSCHEMAS, { type: "str" }, { $ref: "#/$defs/B" }].map((x) => [x]))(
    "refuses %j exactly if there is an error",
    async (x) => {
      const tool = withX(x, { $defs });
      expect(hasError(tool, "llama.cpp")).toBe((await ask(tool)).refused);
    },
  );

  it.each([
    ...[
      "^[a-z]+$",
      "^(?:a|b){2}\\.$",
      "^[A-Za-z0-9_-]$",
      "^[\\[\\]\\\\]$",
      "[a-z]+",
      "^a",
      "^\\d$",
      "^[\\w]$",
      "^\\s$",
    ],
    ...["^\\D$", "^\\p{L}$", "^(a)\\1$", "^\\ba$", "^[a\\-z]$", "^[\\.]$", "^a\\/$", "^a\\$", "^\\x41[\\u00e9]\\n$"],
  ])("refuses the pattern %s, or loses the grammar, exactly if there is a warning", async (pattern) => {
    const tool = withX({ ...text, pattern });
    const { refused, lost } = await ask(tool);
    expect(warnsOf(tool, "llama.cpp", "schema/unsupported-regex", "pattern")).toBe(refused || lost);
  });

  it.each(["^(?=a)[a-z]$", "^(?<!a)[a-z]$"])("leaves the lookaround out of %s", async (pattern) => {
    const tool = withX({ ...text, pattern });
    expect((await ask(tool)).grammar).toBe((await ask(withX({ ...text, pattern: "^[a-z]$" }))).grammar);
    expect(warnsOf(tool, "llama.cpp", "schema/unsupported-regex", "pattern")).toBe(true);
  });

  it.each([
    ...["minimum", "exclusiveMaximum", "multipleOf"].flatMap((keyword) =>
      ["number", "integer"].map((type) => [keyword, 5, { type }]),
    ),
    ["maxLength", 5, text],
    ["maxLength", 5, { ...text, pattern: "^a+$" }],
    ["maxItems", 5, list(text)],
    ["uniqueItems", true, list(text)],
    ["contains", { const: "a" }, list(text)],
    ["not", { const: "a" }, text],
    ["if", { const: "a" }, { ...text, else: { maxLength: 1 } }],
    ["dependentRequired", { a: ["b"] }, object({ a: text, b: text })],
    ["dependentSchemas", { a: { required: ["b"] } }, object({ a: text, b: text })],
    ["patternProperties", { "^b": text }, object({ a: text })],
  ])(
    "builds the same grammar with %s %j as without, on %j, exactly if there is a warning",
    async (keyword, value, x) => {
      const tool = withX({ ...x, [keyword]: value });
      const isSkipped = (await ask(tool)).grammar === (await ask(withX(x))).grammar;
      expect(warnsOf(tool, "llama.cpp", "schema/unenforced-keyword", keyword)).toBe(isSkipped);
    },
  );

  // Do not add the range of ±2^63: as JavaScript rounds it, llama-server takes all of the machine's memory.
  it.each([{ minimum: -1e20 }, { minimum: -1e20, maximum: 5 }])(
    "refuses an integer with %j exactly if there is an error",
    async (bounds) => {
      const tool = withX({ type: "integer", ...bounds });
      expect(hasError(tool, "llama.cpp")).toBe((await ask(tool)).refused);
    },
  );

  it.each([1999, 2000])("loses the grammar to a maxLength of %i exactly if there is a warning", async (maxLength) => {
    const tool = withX({ ...text, maxLength });
    expect(warnsOf(tool, "llama.cpp", "schema/grammar-too-large", "maxLength")).toBe((await ask(tool)).lost);
  });

  it("loses the grammar to a list or a repetition at the very bound that gets a warning", async () => {
    const schemas = [1996, 1997, 1998, 1999, 2000, 2001].flatMap((bound) => [
      { ...list(text), maxItems: bound },
      { ...list(text), minItems: 1, maxItems: bound },
      { ...list(text), minItems: bound },
      { ...text, minLength: bound },
      { ...text, pattern: `^[a-z]{1,${bound}}$` },
      { ...text, pattern: `^(a{0,${bound}})?$` },
    ]);
    const differing = [];
    for (const x of schemas) if (verdictOf(withX(x)) !== (await judge(withX(x)))) differing.push(x);
    expect(differing).toEqual([]);
  });

  it("agrees with the verdict on generated schemas", { timeout: 1_800_000 }, async () => {
    await expectAgreement("llama.cpp", verdictOf, judge);
  });

  it("gets the verdict right on generated schemas once they are fixed", { timeout: 1_800_000 }, async () => {
    const fix = (tool) => fixed(tool, "llama.cpp");
    await expectAgreement(
      "llama.cpp, fixed",
      (tool) => verdictOf(fix(tool)),
      (tool) => judge(fix(tool)),
      0.2,
    );
  });

  it("builds the grammar of an empty object for an allOf of a string", async () => {
    const tool = withX({ allOf: [text] });
    expect((await ask(tool)).grammar).toBe((await ask(withX(object({})))).grammar);
    expect(warnsOf(tool, "llama.cpp", "schema/unenforced-keyword", "allOf")).toBe(true);
  });

  it("takes a tool once it is fixed", async () => {
    const tool = chat(closed({ a: { type: "str", pattern: "^\\d[\\w\\-]+$" }, b: true, c: list(true) }));
    expect(await ask(fixed(tool, "llama.cpp"))).toMatchObject({ refused: false, lost: false });
  });
});

describe("Ollama", () => {
  let server: Awaited<ReturnType<typeof startOllama>>;
  const api = (path, body) => post(server.url.replace("/v1", `/api/${path}`), { ...body, stream: false });
  beforeAll(async () => {
    server = await startOllama();
    // This model's whole prompt is the tools, as Ollama kept them.
    await api("create", {
      model: "echo",
      from: "scripted",
      template: "{{ json .Tools }}{{ range .Messages }}{{ end }}",
    });
  });
  afterAll(() => server?.stop());

  const ask = (tool) => api("chat", { ...QUESTION, model: "echo", tools: [tool], _debug_render_only: true });
  const shown = async (tool) =>
    JSON.parse((await ask(tool))._debug_info.rendered_template.match(/^\[.*\]/)[0])[0].function;

  const isRefused = (tool) =>
    findingsOf(tool, "ollama").some(({ severity, rule }) => severity === "error" && !/dropped|root-not/.test(rule.id));

  it.each([...SUBSCHEMAS, { ...text, required: true }, { properties: [] }].map((x) => [x]))(
    "refuses %j exactly if there is an error",
    async (x) => {
      const tool = withX(x, { $defs });
      expect(isRefused(tool)).toBe((await ask(tool)).refused);
    },
  );

  const keywords = {
    ...{ ...text, description: "d", enum: ["a"], items: text, anyOf: [text], properties: { y: text }, required: ["y"] },
    ...{ $ref: "#/$defs/A", oneOf: [text], allOf: [text], const: "a", default: "a", minimum: 1, maxLength: 1 },
    ...{ pattern: "a", format: "date", minItems: 1, additionalProperties: text },
  };

  it.each([
    ["a property", (x) => x, (x) => x],
    ["a nested property", (y) => object({ y }), (x) => x.properties.y],
    ["an alternative", (one) => ({ anyOf: [one] }), (x) => x.anyOf[0]],
    ["items", list, (x) => x.items],
  ])("drops from %s exactly the keywords that get a warning", async (_, wrap, unwrap) => {
    const tool = withX(wrap(keywords), { $defs });
    const kept = unwrap((await shown(tool)).parameters.properties.x);
    const names = Object.keys(keywords);
    expect(
      names.filter((name) => findingsOf(tool, "ollama").some(({ path }) => path.at(-1) === name && path.length > 4)),
    ).toEqual(names.filter((name) => !(name in kept)));
  });

  /** Dropping these tells the model nothing less. */
  const isIdle = (keyword, value) =>
    ["title", "discriminator"].includes(keyword) ||
    (keyword === "default" && value === null) ||
    (keyword === "additionalProperties" && Object.keys(value).length === 0) ||
    (keyword === "propertyNames" && value.type === "string" && Object.keys(value).length === 1) ||
    Math.abs(value) === Number.MAX_SAFE_INTEGER ||
    (["properties", "required"].includes(keyword) && Object.keys(value).length === 0);

  /** Compares a schema with what reached the prompt: the keywords that are gone, and whether a parameter went with them. */
  function compare(sent, seen, path, outcome) {
    const gone = Object.keys(sent).filter(
      (key) => !(key in seen) && !isIdle(key, sent[key]) && (path.length > 0 || /\$ref|Of$/.test(key)),
    );
    outcome.dropped.push(...gone.map((key) => [...path, key].join(".")));
    const tellsKind = (schema) =>
      ["type", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"].some((key) => schema[key]);
    if (path.length > 0 ? tellsKind(sent) && !tellsKind(seen) : gone.length > 0 && !seen.properties)
      outcome.isBlind = true;
    if (JSON.stringify(seen.items)?.includes("#/definitions/")) outcome.isBlind = true;
    for (const key of ["properties", "anyOf"]) {
      for (const name of Object.keys(seen[key] ?? {}))
        compare(sent[key][name], seen[key][name], [...path, key, name], outcome);
    }
    return outcome;
  }

  it("agrees with the verdict on generated schemas", { timeout: 1_800_000 }, async () => {
    const describeOutcome = ({ isBlind, dropped }) =>
      `${isBlind ? "parameter lost" : dropped.length > 0 ? "keywords lost" : "whole"}: ${dropped.sort()}`;
    const verdictOf = (tool) => {
      if (isRefused(tool)) return "refused";
      const drops = findingsOf(tool, "ollama").filter(({ message }) => /^Ollama drops "(?!definitions)/.test(message));
      return describeOutcome({
        isBlind: hasError(tool, "ollama"),
        dropped: drops.map(({ path }) => path.slice(3).join(".")),
      });
    };
    const judge = async (tool) => {
      if ((await ask(tool)).refused) return "refused";
      return describeOutcome(
        compare(tool.function.parameters, (await shown(tool)).parameters, [], { isBlind: false, dropped: [] }),
      );
    };
    await expectAgreement("Ollama", verdictOf, judge);
  });

  it("drops strict, and a combinator at the root", async () => {
    const tool = chat(closed({ x: text }, { anyOf: [{ required: ["x"] }] }), { strict: true });
    expect(JSON.stringify(await shown(tool))).not.toMatch(/strict|anyOf/);
    expect(findingsOf(tool, "ollama").map(({ path }) => path.at(-1))).toEqual(["strict", "anyOf"]);
  });

  it("shows the model nothing under another shape's key or behind a $ref, until that is fixed", async () => {
    const schema = closed({ x: { $ref: "#/$defs/A" }, y: { const: "a" } }, { $defs });
    const tool = chat(undefined, { input_schema: schema });
    expect((await shown(tool)).parameters.properties).toBeNull();
    expect((await shown(chat(schema))).parameters.properties).toEqual({ x: {}, y: {} });
    expect((await shown(fixed(tool, "ollama"))).parameters.properties).toEqual({
      x: { type: "integer" },
      y: { ...text, enum: ["a"] },
    });
  });
});
