// Agent runs, many small exchanges, a log and a folder, against bare JSON.parse: whole-process CPU time and peak memory.
import assert from "node:assert/strict";
import { rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { interleaveAgents, interleaveEvents, mixedExchanges } from "./make-mixed.mjs";
import { agentTurns, smallExchanges, writeExchanges, writeFolder, writeRequestLog } from "./make-run.mjs";
import { CLI, compareProcesses, LIBRARY, report, reportPair, runMeasured, SEED, scratch } from "./measure.mjs";

const BARE = join(import.meta.dirname, "bare.mjs");
const write = (name, exchanges) => writeExchanges(join(scratch, name), exchanges);
const growing = () => agentTurns(SEED, { turns: 200, size: 1e6 });
const many = (turns) => agentTurns(SEED, { turns, size: 160_000, turnsPerTask: 100 });

/** `bare` is the file that the peer reads, if it is not the same one. */
function measure(label, path, count, most, { bare = path, rounds = 3 } = {}) {
  const [ours, peer] = compareProcesses([CLI, "inspect", "--json", path], [BARE, bare], rounds);
  const exchanges = ours.stdout
    .trim()
    .split("\n")
    .flatMap((line) => JSON.parse(line).exchanges);
  const faults = exchanges.flatMap(({ findings }) => findings).filter(({ severity }) => severity !== "info");
  assert.deepEqual([exchanges.length, faults.slice(0, 1)], [count, []]);
  reportPair(label, ours, peer, most);
}

// A replay that is stopped as soon as it is ready to serve.
const REPLAY = join(scratch, "replay.mjs");
writeFileSync(
  REPLAY,
  `process.stderr.write = (text) => /Replaying/.test(text) && process.exit();
   process.argv.splice(2, 0, "replay");
   await import("${pathToFileURL(CLI)}");`,
);
const INTERFACES = {
  "a text report": (path) => [CLI, "inspect", path],
  "a Markdown report": (path) => [CLI, "inspect", "--format", "markdown", path],
  "an HTML page": (path) => [CLI, "inspect", "--format", "html", path],
  "a replay's start": (path) => [REPLAY, path],
  "the library": (path) => [LIBRARY, path],
};

function reportMemory(label, path) {
  for (const name of ["a Markdown report", "a replay's start"])
    report(`${label}, ${name}: peak memory`, runMeasured(...INTERFACES[name](path)).megabytes, 200, " MB");
}

const long = write("growing.llmtrace", growing());
measure("200 turns, history growing to 1 MB", long, 200, 1);
for (const [name, label, most] of [
  ["growing.har", "The same as a HAR", 2],
  ["growing.yaml", "The same as a cassette", 4],
]) {
  measure(label, write(name, growing()), 200, most, { bare: long, rounds: 2 });
  rmSync(join(scratch, name));
}
reportMemory("The same as a .llmtrace", long);
report(
  "The same, the size of its HTML page",
  runMeasured(...INTERFACES["an HTML page"](long)).stdout.length / 1000,
  5000,
  " KB",
);
console.log(`  (The trace has ${(statSync(long).size / 1e6).toFixed(0)} MB.)`);
rmSync(long);

const [few, lots] = [write("200.llmtrace", many(200)), write("2000.llmtrace", many(2000))];
measure("2,000 turns of 0.1 MB", lots, 2000, 1);
for (const [name, command] of Object.entries(INTERFACES))
  reportPair(`${name}, 2,000 turns over 200`, ...compareProcesses(command(lots), command(few)), 12);
rmSync(lots);

for (const [label, count, most, create] of [
  ["50,000 small exchanges", 50_000, 2.5, () => write("small.llmtrace", smallExchanges(SEED, 50_000))],
  ["A gateway's log of 1M lines", 5200, 2.5, () => write("gateway.log", smallExchanges(SEED, 5200, 1000))],
  ["The 200 turns as a log with its requests", 200, 2.5, () => writeRequestLog(join(scratch, "agent.log"), growing())],
  [
    "A folder of 10,000 small traces",
    10_000,
    8,
    () => writeFolder(join(scratch, "folder"), smallExchanges(SEED, 10_000)),
  ],
  [
    "2,000 turns of 12 agents",
    2000,
    1,
    () => write("agents.llmtrace", interleaveAgents(SEED, 12, { turns: 2000, size: 160_000, turnsPerTask: 100 })),
  ],
  ["50,000 mixed exchanges", 50_000, 2.5, () => write("mixed.llmtrace", mixedExchanges(SEED, 50_000))],
  [
    "A log of 1M lines with 40,000 interleaved responses",
    40_000,
    2.5,
    () => write("mixed.log", interleaveEvents(SEED, mixedExchanges(SEED, 40_000, { streamed: 10, answerLength: 140 }))),
  ],
  [
    "A log of 1M lines with 25,000 mixed responses and their requests",
    25_000,
    2.5,
    () =>
      writeRequestLog(join(scratch, "requests.log"), mixedExchanges(SEED, 25_000, { streamed: 10, answerLength: 260 })),
  ],
  [
    "A folder of 10,000 mixed traces",
    10_000,
    8,
    () => writeFolder(join(scratch, "folder"), mixedExchanges(SEED, 10_000), true),
  ],
]) {
  const path = create();
  measure(label, path, count, most);
  if (statSync(path).isFile()) reportMemory("The same", path);
  rmSync(path, { recursive: true });
}
