// Compares two streams that part only at their very end, and prints the CPU time of ten times the input against
// that of the input (linear time gives 10): for comparing alone, and with the loading of both traces.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const ROUNDS = 5;
const MOST_GROWTH = 12;
const [SMALL, LARGE] = [20_000, 200_000];
const EVENTS_PER_CALL = 50;

const bundle = await build({
  stdin: {
    contents: `export { compare } from "./diagnose/compare/compare";
      export { Inspection } from "./inspection";
      export { memorySource } from "./trace/sources";`,
    resolveDir: fileURLToPath(new URL("../../src/core", import.meta.url)),
  },
  bundle: true,
  platform: "node",
  mainFields: ["module", "main"],
  format: "esm",
  write: false,
});
const { compare, Inspection, memorySource } = await import(
  `data:text/javascript,${encodeURIComponent(bundle.outputFiles[0].text)}`
);

const event = (delta, finish_reason = null) =>
  `data: ${JSON.stringify({ id: "c", object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
const fragment = (index, text) => event({ tool_calls: [{ index, function: { arguments: text } }] });

// Each side spaces its JSON in its own way, so that no shortcut for equal texts applies.
function call(index, events, side, last) {
  const opening = event({ tool_calls: [{ index, id: `call_${index}`, type: "function", function: { name: "f" } }] });
  const items = fragment(index, `"tide",${" ".repeat(side)}`).repeat(events);
  return opening + fragment(index, '{"v":[') + items + fragment(index, `${last}]}`);
}

const SHAPES = {
  text: (events, side) => event({ content: " tide" }).repeat(events) + event({ content: `${side}` }, "stop"),
  "one call": (events, side) => call(0, events, side, side) + event({}, "tool_calls"),
  "many calls": (events, side) => {
    const count = events / EVENTS_PER_CALL;
    const calls = Array.from({ length: count }, (_, at) =>
      call(at, EVENTS_PER_CALL, side, at === count - 1 ? side : 0),
    );
    return calls.join("") + event({}, "tool_calls");
  },
};

async function load(bytes) {
  const inspection = new Inspection();
  await inspection.load(memorySource("trace.sse", bytes));
  return inspection.exchanges[0];
}

function cpuTime() {
  const { user, system } = process.cpuUsage();
  return user + system;
}

/** The mean CPU times of some runs. Each loads anew, as an exchange remembers its findings. */
async function measure(traces, runs) {
  const start = cpuTime();
  const pairs = [];
  while (pairs.length < runs) pairs.push([await load(traces[0]), await load(traces[1])]);
  const loaded = cpuTime();
  for (const [a, b] of pairs) if (compare(a, b).differenceCount !== 1) throw new Error("The difference was missed.");
  const end = cpuTime();
  return { comparing: (end - loaded) / runs, "loading and comparing": (end - start) / runs };
}

const rows = {};
for (const [shape, write] of Object.entries(SHAPES)) {
  const tracesOf = (events) =>
    [0, 1].map((side) => Buffer.from(`${event({ role: "assistant" })}${write(events, side)}data: [DONE]\n\n`));
  const [small, large] = [SMALL, LARGE].map(tracesOf);
  const rounds = [];
  // One small run is too short for the CPU clock, so as many are timed together as make up a large one.
  while (rounds.length < ROUNDS) rounds.push([await measure(small, LARGE / SMALL), await measure(large, 1)]);
  for (const part of Object.keys(rounds[0][0])) {
    const best = (size) => Math.min(...rounds.map((round) => round[size][part]));
    const growth = best(1) / best(0);
    rows[`${shape}, ${part}`] = { "10x / 1x": Number(growth.toFixed(1)), "within goal": growth <= MOST_GROWTH };
  }
}
console.table(rows);
if (Object.values(rows).some((row) => !row["within goal"])) process.exitCode = 1;
