// The partial value and the path after every 4-character delta of a 1 MB argument, against @streamparser/json.
import assert from "node:assert/strict";
import { JSONParser } from "@streamparser/json";
import { bestTimes, importCore, report } from "./measure.mjs";

const { JsonTree, TextBuffer } = await importCore("json/tree", "util/text-buffer");

const SIZE = 1_000_000;
const LINE = 'if (tide.height < 3) log("low water at " + port.name);\n';
const RECORD = { town: "Brest", km: 340, tags: ["tidal", "ferry"], open: true };
const VALUES = {
  "one long string": { path: "tide.ts", content: LINE.repeat(SIZE / JSON.stringify(LINE).length) },
  "many records": { rows: Array.from({ length: SIZE / JSON.stringify(RECORD).length }, () => RECORD) },
};

/** Our partial value is the tree of spans, which the panel draws from. */
function ours(pieces) {
  const text = new TextBuffer();
  const tree = new JsonTree(text);
  let deepest = 0;
  for (const piece of pieces) {
    text.append(piece);
    tree.update();
    deepest = Math.max(deepest, tree.pathOf(tree.openNodeAt(text.length)).length);
  }
  return deepest;
}

function peer(pieces) {
  const parser = new JSONParser({ emitPartialTokens: true, emitPartialValues: true });
  let path = [];
  let deepest = 0;
  parser.onValue = ({ key, stack }) => {
    path = [...stack.map((level) => level.key), key].filter((step) => step !== undefined);
  };
  for (const piece of pieces) {
    parser.write(piece);
    deepest = Math.max(deepest, path.length);
  }
  return deepest;
}

for (const [name, value] of Object.entries(VALUES)) {
  const pieces = JSON.stringify(value).match(/.{1,4}/gs);
  assert.equal(ours(pieces), peer(pieces));
  const [ourTime, peerTime] = await bestTimes([() => ours(pieces), () => peer(pieces)]);
  report(`${name}, against @streamparser/json`, ourTime / peerTime, 0.25);
}
