// The least that a reader could do: JSON.parse of each line of a file or folder, and of the JSON inside it.
//   node bare.mjs PATH
import { createReadStream, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const path = process.argv[2];
let count = 0;

function parseEvents(text) {
  for (const line of text.split("\n")) {
    const start = line.indexOf("{");
    if (start >= 0 && JSON.parse(line.slice(start))) count++;
  }
}

function parseRecord(line) {
  const { body, text } = JSON.parse(line);
  if (body) JSON.parse(body);
  if (text) parseEvents(text);
}

if (statSync(path).isDirectory())
  for (const name of readdirSync(path)) {
    const text = readFileSync(join(path, name), "utf8");
    if (name.endsWith(".llmtrace")) text.trimEnd().split("\n").forEach(parseRecord);
    else parseEvents(text);
  }
else {
  const lines = createInterface({ input: createReadStream(path) });
  lines.on("line", path.endsWith(".llmtrace") ? parseRecord : parseEvents);
  await new Promise((resolve) => lines.on("close", resolve));
}
console.log(count);
