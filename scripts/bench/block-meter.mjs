// A second extension in the same host, which notes each second's longest block of the event loop.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { report, scratch } from "./measure.mjs";

const MANIFEST = {
  name: "meter",
  publisher: "bench",
  version: "0.0.0",
  engines: { vscode: "^1.99.0" },
  main: "main.js",
  activationEvents: ["*"],
};

/** Runs in the host. Linux counts how long a thread was ready to run and had no core. */
function watchEventLoop(fs, log) {
  const STATISTICS = "/proc/thread-self/schedstat";
  const isCounted = fs.existsSync(STATISTICS);
  const read = () => [performance.now(), isCounted ? fs.readFileSync(STATISTICS, "latin1").split(" ")[1] / 1e6 : 0];
  let [last, longest] = [read(), [0, 0]];
  setInterval(() => {
    const now = read();
    const block = now[0] - last[0];
    longest = [Math.max(longest[0], block), Math.max(longest[1], block - (now[1] - last[1]))];
    last = now;
  }, 2);
  setInterval(() => {
    fs.appendFileSync(log, `${JSON.stringify(longest)}\n`);
    longest = [0, 0];
  }, 1000);
}

export function writeBlockMeter() {
  const folder = join(scratch, "meter");
  const log = join(scratch, "blocks.txt");
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), JSON.stringify(MANIFEST));
  writeFileSync(join(folder, "main.js"), `(${watchEventLoop})(require("node:fs"), ${JSON.stringify(log)});`);
  return {
    folder,
    reset: () => writeFileSync(log, ""),
    /** Reports the longest block since `reset`, which was about so many seconds ago. */
    report(label, seconds) {
      const blocks = readFileSync(log, "utf8").trim().split("\n").map(JSON.parse);
      assert.ok(blocks.length >= seconds / 2, "The meter did not run.");
      const [byClock, own] = [0, 1].map((at) => Math.max(...blocks.map((block) => block[at])));
      report(`${label}: longest block of the host`, byClock, 50, " ms");
      report(`${label}: the same, less waiting for a core`, own, 50, " ms");
    },
  };
}
