// The least that a child of test-parser can be: it calls every piece content.
// "log FILE" also saves the cases, and "read FILE" takes them from that file, so that the child can be timed alone.
import { appendFileSync, createReadStream } from "node:fs";
import { createInterface } from "node:readline";

const [, , mode, file] = process.argv;
for await (const line of createInterface({ input: mode === "read" ? createReadStream(file) : process.stdin })) {
  if (mode === "log") appendFileSync(file, `${line}\n`);
  const { pieces } = JSON.parse(line);
  process.stdout.write(`${JSON.stringify({ deltas: pieces.map((content) => ({ content })) })}\n`);
}
