// `inspect --json`, with all rules on, against the SDK merely assembling the same stream: whole-process CPU time.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { CLI, makeTrace, report, runMeasured } from "./measure.mjs";

const SHAPES = [
  "text",
  "reasoning",
  "tool",
  "tool-wide",
  "parallel",
  "logprobs",
  "padded",
  "reordered",
  "counted",
  "interleaved",
  "responses",
  "messages",
];
const SIZES = [
  { events: 1000, rounds: 7, most: 0.6 },
  { events: 100_000, rounds: 3, most: 0.4 },
  { events: 1_000_000, rounds: 1, most: 0.2 },
];
const MOST_WITH_LOGPROBS = 0.35;
const MOST_MEGABYTES = 200;

const fastest = (runs) => runs.reduce((best, run) => (run.ms < best.ms ? run : best));

for (const shape of process.argv.length > 2 ? process.argv.slice(2) : SHAPES) {
  for (const { events, rounds, most } of SIZES) {
    const trace = makeTrace(shape, events);
    const pairs = Array.from({ length: rounds }, () => [
      runMeasured(CLI, "inspect", "--json", trace),
      runMeasured(join(import.meta.dirname, shape === "messages" ? "peer-messages.mjs" : "peer.mjs"), trace, shape),
    ]);
    const [ours, peer] = [0, 1].map((side) => fastest(pairs.map((pair) => pair[side])));
    rmSync(trace);

    const [{ choices, findings }] = JSON.parse(ours.stdout).exchanges;
    const assembled = [choices[0].content, ...choices[0].toolCalls.map((call) => call.arguments)].join("");
    const faults = findings.filter(({ severity }) => severity !== "info");
    assert.deepEqual([assembled.length, faults], [Number(peer.stdout), []]);
    report(
      `${shape}, ${events} events, against the SDK`,
      ours.ms / peer.ms,
      shape === "logprobs" ? Math.max(most, MOST_WITH_LOGPROBS) : most,
    );
    if (events === 1_000_000) report(`${shape}, ${events} events, peak memory`, ours.megabytes, MOST_MEGABYTES, " MB");
  }
}
