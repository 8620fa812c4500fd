// Streams one large argument through each family of tool formats, four characters a piece, and prints two ratios:
// 1 MB against 100 KB (linear time gives 10), and 1 MB against @streamparser/json reading the same value as JSON.
// Then runs test-parser against a trivial child, and compares its CPU time with the child's on the same cases.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { JSONParser } from "@streamparser/json";
import { bestTimes, CLI, importCore, report, runMeasured, scratch } from "./measure.mjs";

const [SMALL, LARGE] = [100_000, 1_000_000];

const { createParser } = await importCore("parsers");

const json = (value) => JSON.stringify({ v: value });
const raw = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const gemma = (value) =>
  typeof value === "string"
    ? `<|"|>${value}<|"|>`
    : raw(value)
        .replace(/"(\w+)":/g, "$1:")
        .replaceAll('"', '<|"|>');

const FAMILIES = [
  ["A hermes", (value) => `<tool_call>\n{"name": "f", "arguments": ${json(value)}}\n</tool_call>`],
  ["B llama3_json", (value) => `{"name": "f", "parameters": ${json(value)}}`],
  ["C mistral", (value) => `[TOOL_CALLS]f[ARGS]${json(value)}`],
  ["D1 qwen3_coder", (value) => `<function=f>\n<parameter=v>\n${raw(value)}\n</parameter>\n</function>`],
  [
    "D2 deepseek_v4",
    (value) =>
      `<｜DSML｜tool_calls><｜DSML｜invoke name="f"><｜DSML｜parameter name="v" string="${typeof value === "string"}">` +
      `${raw(value)}</｜DSML｜parameter></｜DSML｜invoke></｜DSML｜tool_calls>`,
  ],
  [
    "D3 k2_horizon",
    (value) =>
      `<ifm|tool_calls><ifm|tool_call>f<ifm|arg_key>v</ifm|arg_key><ifm|arg_value>${raw(value)}</ifm|arg_value>` +
      "</ifm|tool_call></ifm|tool_calls>",
  ],
  ["E pythonic", (value) => `[f(v=${JSON.stringify(value)})]`],
  ["F gemma4", (value) => `<|tool_call>call:f{v:${gemma(value)}}<tool_call|>`],
  ["G openai", (value) => `<|channel|>commentary to=functions.f<|message|>${json(value)}<|call|>`],
  [
    "H beam",
    (value) =>
      ` to=f<|channel|>analysis <|constrain|>xml<|message|><rfl:parameter name="v">\n${raw(value)}\n</rfl:parameter><|call|>`,
  ],
];

const LINE = 'if (tide.height < 3) log("low water at " + port.name);\n';
const RECORD = { town: "Brest", km: 340, tags: ["tidal", "ferry"], open: true };
const VALUES = [
  ["string", (size) => LINE.repeat(size / LINE.length)],
  ["array", (size) => Array.from({ length: size / JSON.stringify(RECORD).length }, () => RECORD)],
];

const piecesOf = (text) => text.match(/.{1,4}/gs);

function parse(tool, type, pieces, onArguments) {
  const tools = [{ name: "f", parameters: { properties: { v: { type } } } }];
  const parser = createParser({ tool }, { tools }, (piece) => piece.kind === "arguments" && onArguments(piece.text));
  for (const piece of pieces) parser.push(piece);
  parser.end();
}

function parseWithPeer(pieces) {
  const parser = new JSONParser({ paths: ["$"] });
  parser.onValue = () => {};
  for (const piece of pieces) parser.write(piece);
}

for (const [type, valueOfSize] of VALUES) {
  const peerPieces = piecesOf(json(valueOfSize(LARGE)));
  for (const [family, write] of FAMILIES) {
    const tool = family.split(" ")[1];
    const [small, large] = [SMALL, LARGE].map((size) => piecesOf(write(valueOfSize(size))));
    let read = "";
    parse(tool, type, large, (text) => (read += text));
    if (JSON.stringify(JSON.parse(read)) !== json(valueOfSize(LARGE))) throw new Error(`${family} misread the ${type}`);
    // One small run is too short for the CPU clock, so as many are timed together as make up a large one.
    const repeats = LARGE / SMALL;
    const [smallTime, largeTime, peerTime] = await bestTimes([
      () => Array.from({ length: repeats }, () => parse(tool, type, small, () => {})),
      () => parse(tool, type, large, () => {}),
      () => parseWithPeer(peerPieces),
    ]);
    report(`${family}, ${type}: 1 MB against 100 KB`, largeTime / (smallTime / repeats), 12);
    report(`${family}, ${type}: against @streamparser/json`, largeTime / peerTime, 1);
  }
}

const CHILD = join(import.meta.dirname, "parser-child.mjs");
const TEXTS = Array.from({ length: 12 }, (_, number) => {
  const file = join(scratch, `text-${number}.txt`);
  writeFileSync(
    file,
    `High water at port ${number} is at noon, and low water follows a little over six hours later. `.padEnd(
      140,
      "Tides. ",
    ),
  );
  return file;
});
const testParser = (...childArgs) =>
  runMeasured(
    CLI,
    "test-parser",
    ...TEXTS,
    "--tool-parser",
    "hermes",
    "--json",
    "--",
    process.execPath,
    CHILD,
    ...childArgs,
  );
const casesFile = join(scratch, "cases.jsonl");
const { cases, failures } = JSON.parse(testParser("log", casesFile).stdout);
if (cases < 2000 || failures.length > 0)
  throw new Error(`test-parser ran ${cases} cases, and ${failures.length} failed`);
const rounds = Array.from({ length: 7 }, () => [
  testParser(),
  runMeasured(CHILD, "read", casesFile),
  runMeasured(CLI, "--version"),
]);
const [own, child, start] = [0, 1, 2].map((side) => Math.min(...rounds.map((round) => round[side].ms)));
report(`test-parser, ${cases} cases: own time against the child's`, own / child, 2);
report("the same, without the command line's start-up", (own - start) / child);
