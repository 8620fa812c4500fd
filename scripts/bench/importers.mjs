// Loads a trace of each form at two sizes, and prints the ratio of their CPU times. Linear time gives 10.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const ROUNDS = 5;
const MOST_GROWTH = 12;
const [SMALL, LARGE] = [2400, 24_000];
const WORDS_PER_ANSWER = 100;
const ADDRESS = "http://localhost:8000/v1/chat/completions";
const REQUEST = JSON.stringify({ model: "m", stream: true, messages: [{ role: "user", content: "Hello" }] });

const folder = mkdtempSync(join(tmpdir(), "deltascope-bench-"));
const outfile = join(folder, "core.mjs");
await build({
  stdin: {
    contents: 'export { Inspection } from "./inspection"; export { memorySource } from "./trace/sources";',
    resolveDir: join(import.meta.dirname, "../../src/core"),
  },
  bundle: true,
  platform: "node",
  mainFields: ["module", "main"],
  format: "esm",
  outfile,
});
const { Inspection, memorySource } = await import(pathToFileURL(outfile));
rmSync(folder, { recursive: true });

const chunk = (id, delta, finish_reason = null) => ({
  id: `chatcmpl-${id}`,
  object: "chat.completion.chunk",
  model: "m",
  choices: [{ index: 0, delta, finish_reason }],
});
const answer = (id, words) => [
  chunk(id, { role: "assistant" }),
  ...Array.from({ length: words }, (_, at) => chunk(id, { content: ` w${at}` })),
  chunk(id, {}, "stop"),
];
const sse = (chunks) => `${chunks.map((piece) => `data: ${JSON.stringify(piece)}\n\n`).join("")}data: [DONE]\n\n`;
const stream = (words) => sse(answer(0, words));
const bodies = (words) =>
  Array.from({ length: words / WORDS_PER_ANSWER }, (_, id) => sse(answer(id, WORDS_PER_ANSWER)));
const printed = (show) => (words) => answer(0, words).map(show).join("\n");
const dict = (piece) => JSON.stringify(piece).replaceAll('"', "'").replaceAll(":", ": ").replaceAll("null", "None");
const repr = (piece) =>
  dict(piece)
    .replace(/'(\w+)': /g, "$1=")
    .replaceAll("{", "Chunk(")
    .replaceAll("}", ")");

const har = (texts) => {
  const request = { method: "POST", url: ADDRESS, postData: { text: REQUEST } };
  const entries = texts.map((text) => ({ request, response: { status: 200, content: { text } } }));
  return JSON.stringify({ log: { entries } }, null, 2);
};
const cassette = (list, first) => (words) => {
  const entry = (body) =>
    `- ${first}request:\n    method: POST\n    uri: ${ADDRESS}\n  response:\n    code: 200\n    body: ${JSON.stringify(body)}\n`;
  return `${list}:\n${bodies(words).map(entry).join("")}version: 1\n`;
};
const concurrentLog = (words) => {
  const streams = Array.from({ length: 8 }, (_, id) => answer(id, words / 8));
  const mixed = streams[0].flatMap((_, at) => streams.map((chunks) => chunks[at]));
  return mixed.map((piece) => `api | 10:15:03 DEBUG data: ${JSON.stringify(piece)}`).join("\n");
};

const TRACES = [
  ["response body", stream],
  ["gzipped response body", (words) => gzipSync(stream(words))],
  ["HAR file", (words) => har(bodies(words)), "many entries"],
  ["HAR file", (words) => har([stream(words)]), "one entry"],
  ["vcrpy cassette", cassette("interactions", "")],
  ["Ruby VCR cassette", cassette("http_interactions", "")],
  ["go-vcr cassette", cassette("interactions", "id: 0\n  ")],
  ["curl output", (words) => `HTTP/1.1 200 OK\n\n${stream(words)}`],
  ["terminal session", (words) => `$ curl ${ADDRESS} -d '${REQUEST}'\n${stream(words)}$ `],
  ["Markdown excerpt", (words) => stream(words).replace(/^/gm, "> ")],
  ["log", concurrentLog],
  ["Python bytes", printed((piece) => `b'data: ${JSON.stringify(piece)}'`)],
  ["Python repr", printed(repr)],
  ["Python dicts", printed(dict)],
  ["events without their framing", (words) => stream(words).replaceAll("\n\n", "\n")],
  ["Node.js console output", printed((piece) => inspect(piece, { depth: null }))],
  ["printed JSON", printed((piece) => JSON.stringify(piece, null, 2)), "pretty"],
  ["printed JSON", (words) => JSON.stringify(answer(0, words)), "one line"],
  ["raw model text", (words) => `<think>${"Let me think about the tides.\n".repeat(words)}</think>Low.`],
];

/** The best CPU time of one load. Ten small ones are kept at once, to pay for garbage collection as a large one does. */
async function bestTime(form, content, loads) {
  const source = memorySource("trace", Buffer.from(content));
  let best = Number.POSITIVE_INFINITY;
  for (let round = 0; round < ROUNDS; round++) {
    const inspections = Array.from({ length: loads }, () => new Inspection());
    const start = process.cpuUsage();
    for (const inspection of inspections) await inspection.load(source);
    const { user, system } = process.cpuUsage(start);
    best = Math.min(best, (user + system) / loads);
    const [{ error, form: found }] = inspections;
    if (error || found !== form) throw new Error(`${form}: ${error ?? found}`);
  }
  return best;
}

for (const [form, write, layout] of TRACES) {
  const growth = (await bestTime(form, write(LARGE), 1)) / (await bestTime(form, write(SMALL), LARGE / SMALL));
  console.log(`${(layout ? `${form}, ${layout}` : form).padEnd(32)}${growth.toFixed(1).padStart(5)}x`);
  if (growth > MOST_GROWTH) process.exitCode = 1;
}
