// Prints how the time of each schema job grows with ten times the input. Linear time gives 10.
import { dump } from "js-yaml";
import { bestTimes, importCore, report } from "./measure.mjs";

const { ToolsFile, checkArguments } = await importCore("schema/file", "schema/arguments");

const address = {
  type: "object",
  properties: { street: { type: "string" }, zip: { type: "string", pattern: "^\\d{5}$" } },
  required: ["street", "zip"],
};
const parcel = (at) => ({
  type: "object",
  properties: {
    to: { $ref: "#/$defs/Address", description: `Where parcel ${at} goes` },
    kg: { type: at % 10 === 0 ? "float" : "number", exclusiveMinimum: 0 },
    speed: { type: "string", enum: ["post", "courier"], default: "post" },
    tags: { type: "array", items: { type: "string" }, uniqueItems: true },
    note: { anyOf: [{ type: "string" }, { type: "null" }], default: null },
  },
  required: ["to", "kg"],
});
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const tools = (count) =>
  times(count, (at) => ({
    type: "function",
    function: { name: `ship_${at}`, parameters: { ...parcel(at), $defs: { Address: address } } },
  }));
const json = (count) => JSON.stringify(tools(count), null, 2);
const yaml = (count) => dump(tools(count), { noRefs: true });
const parcels = { type: "array", items: parcel(1), $defs: { Address: address } };
const closedParcels = { ...parcels, items: { allOf: [parcel(1)], unevaluatedProperties: false } };
const calls = (count) =>
  JSON.stringify(times(count * 10, (kg) => ({ to: { street: "Quay", zip: "29200" }, kg, tags: [] })));

const JOBS = [
  ["check 1,000 tools against 100, JSON", json, (text) => new ToolsFile(text, "a.json").findings("generic")],
  ["the same for openai-strict", json, (text) => new ToolsFile(text, "a.json").findings("openai-strict")],
  ["the same in YAML", yaml, (text) => new ToolsFile(text, "a.yaml").findings("generic")],
  ["the same for llama.cpp", json, (text) => new ToolsFile(text, "a.json").findings("llama.cpp")],
  ["table of all targets", json, (text) => new ToolsFile(text, "a.json").toolSet.table()],
  ["make strict", json, (text) => new ToolsFile(text, "a.json").makeStrict()],
  ["check arguments of 10,000 items against 1,000", calls, (text) => checkArguments(parcels, text)],
  ["the same with unevaluatedProperties", calls, (text) => checkArguments(closedParcels, text)],
];

for (const [name, make, job] of JOBS) {
  const [small, large] = [make(100), make(1000)];
  // The small input runs ten times over, so that both sides pay for collecting their garbage.
  const [tenSmall, largeMs] = await bestTimes([() => times(10, () => job(small)), () => job(large)], 9);
  report(name, (10 * largeMs) / tenSmall, 12);
}
