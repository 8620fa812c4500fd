import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, it } from "vitest";
import { APIS } from "../../src/core/apis";

const SRC = join(import.meta.dirname, "../../src");
const LAYERS =
  "public-types util json http apis errors redact schema parsers trace exchange conversation rules store inspection endpoint replay report page diagnose view".split(
    " ",
  );

/** The sources by their path below `src`, without the extension. */
const sources = new Map(
  readdirSync(SRC, { recursive: true })
    .filter((name) => /(?<!\.d)\.tsx?$/.test(name))
    .map((name) => [name.replace(/\.tsx?$/, "").replaceAll(sep, "/"), readFileSync(join(SRC, name), "utf8")]),
);

function importsOf(file) {
  return [...sources.get(file).matchAll(/(?:from |import\()"(\.[^"]*)"/g)]
    .map(([, module]) => relative(SRC, join(SRC, dirname(file), module)).replaceAll(sep, "/"))
    .map((module) => (sources.has(module) ? module : `${module}/index`))
    .filter((module) => sources.has(module));
}

/** An API's probe checks and SDK clients lie in its folder, and are part of `diagnose`. */
const rankOf = (file) => LAYERS.indexOf(/^core\/apis\/.*(probe|sdk)/.test(file) ? "diagnose" : file.split("/")[1]);

it("has no import against the direction of the pipeline", () => {
  const backwards = [...sources.keys()]
    .filter((file) => file.startsWith("core/"))
    .flatMap((file) =>
      importsOf(file)
        .filter((module) => rankOf(file) < 0 || rankOf(module) > rankOf(file))
        .map((module) => `${file} imports ${module}`),
    );
  expect(backwards).toEqual([]);
});

it("has no cycle of imports that run", () => {
  const runs = (file, module) =>
    sources
      .get(file)
      .match(/^import (?!type )[^;]*;/gm)
      ?.some((line) => {
        const path = relative(SRC, join(SRC, dirname(file), /"(.*)";/.exec(line)[1])).replaceAll(sep, "/");
        return path === module || `${path}/index` === module;
      });
  const done = new Set();
  const cycles = [];
  const visit = (file, path) => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(" > "));
    else if (!done.has(file)) {
      // Types count too where the review found cycles.
      const isStrict = /^core\/(exchange|schema\/validate)\//.test(file);
      for (const module of importsOf(file)) if (isStrict || runs(file, module)) visit(module, [...path, file]);
      done.add(file);
    }
  };
  for (const file of sources.keys()) visit(file, []);
  expect(cycles).toEqual([]);
});

const API_ID = `"(?:${APIS.map(({ id }) => id).join("|")})"`;
/** Members that only an API's payloads and requests have. */
const WIRE_MEMBER =
  "tool_calls|function_call|finish_reason|reasoning_content|tool_choice|max_\\w*tokens|response_format|stream_options|" +
  "previous_response_id|sequence_number|\\w+_tokens|stop_reason|content_block|candidates|finishReason|done_reason";

it.each([
  [
    "compares an API's name",
    new RegExp(`\\bapi\\w*(?:\\.id)? [!=]== "|(?<!target )[!=]== ${API_ID}|case ${API_ID}`, "i"),
  ],
  ["imports one API's folder", /from "[^"]*apis\/(?:chat|responses|messages|gemini|ollama|openai)\b/],
  [
    "reads a member of a payload or a request body",
    /\b(?:payload|request\??\.body)\??(?:\[|\.(?!length|info|fragment|value|api)\w)/,
  ],
  [
    "reads a wire member by name",
    new RegExp(`[\\w)\\]]\\??\\.(?:${WIRE_MEMBER})\\b(?![^(]*["\`])|"(?:${WIRE_MEMBER})" in `),
  ],
])("has no file outside apis that %s", (_, pattern) => {
  const found = [...sources]
    .filter(([file]) => !file.startsWith("core/apis/"))
    .flatMap(([file, text]) =>
      text.split("\n").flatMap((line) => (pattern.test(line) ? `${file}: ${line.trim()}` : [])),
    );
  expect(found).toEqual([]);
});
