// Streams one large argument through each family of tool formats, four characters a piece, and prints two ratios:
// 1 MB against 100 KB (linear time gives 10), and 1 MB against @streamparser/json reading the same value as JSON.
import { JSONParser } from "@streamparser/json";
import { bestTimes, importCore, report } from "./measure.mjs";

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
  ["E pythonic", (value) => `[f(v=${JSON.stringify(value)})]`],
  ["F gemma4", (value) => `<|tool_call>call:f{v:${gemma(value)}}<tool_call|>`],
  ["G openai", (value) => `<|channel|>commentary to=functions.f<|message|>${json(value)}<|call|>`],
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
