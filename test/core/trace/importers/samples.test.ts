import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { pieceSizes } from "../../../support/cut";
import { faultsOf, load } from "../../../support/inspect";
import { answers, framesOf, namesIn, paste, read, reasons } from "./support";

const EXPECTED = JSON.parse(read("pastes", "expected.json"));
const HEADER_NAME = /content-type|authorization|transfer-encoding|\bhost(?=[":])/gi;
const SAVED = {
  "as it is": (text) => text,
  "with CRLF": (text) => text.replace(/\r?\n/g, "\r\n"),
  "with a BOM": (text) => `\ufeff${text}`,
  "with headers in capitals": (text) => text.replace(HEADER_NAME, (name) => name.toUpperCase()),
  "with no final newline": (text) => text.trimEnd(),
  gzipped: (text) => gzipSync(text),
};

describe.each(Object.entries(SAVED))("a sample %s", (_, save) => {
  it.each(Object.keys(EXPECTED))("%s", async (name) => {
    const report = await paste(save(read("pastes", name)));
    expect(answers(report)).toEqual(EXPECTED[name].exchanges);
    expect(report.exchanges.flatMap(faultsOf)).toEqual([]);
  });

  it.each(namesIn("printed", /./))("%s", async (name) => {
    const text = read("printed", name);
    expect((await paste(save(text))).exchanges).toEqual((await paste(text)).exchanges);
  });
});

it("gives the same result however a sample is cut into pieces", async () => {
  const property = fc.asyncProperty(fc.constantFrom(...Object.keys(EXPECTED)), pieceSizes, async (name, sizes) => {
    const text = read("pastes", name);
    expect(await paste(text, { sizes })).toEqual(await paste(text));
  });
  await fc.assert(property, { numRuns: 40 });
});

describe("what real tools made of one llama.cpp answer", () => {
  const [streamed] = EXPECTED["tools.python-repr.txt"].exchanges;
  const [unary] = EXPECTED["tools.python-unary.txt"].exchanges;
  const unfinished = (answer) => ({ ...answer, choices: [{ ...answer.choices[0], finishReason: null }] });

  it.each([
    ["curl-include.txt", "curl output", streamed],
    ["curl-meter.txt", "curl output", streamed],
    ["curl-trace-time.txt", "curl output", streamed],
    ["curl-verbose-meter.txt", "curl output", streamed],
    ["litellm.txt", "Python repr", streamed],
    ["litellm-debug.txt", "terminal session", streamed],
    ["litellm-unary.txt", "Python repr", unary],
    ["node-colours.txt", "Node.js console output", streamed],
    ["node-deltas.txt", "Node.js console output", unfinished(streamed)],
    ["python-choices.txt", "Python repr", streamed],
    ["python-debug.txt", "log", streamed],
    ["python-fields.txt", "Python repr", streamed],
    ["python-list.txt", "Python repr", streamed],
    ["python-message.txt", "Python repr", unfinished(unary)],
    ["python-pprint.txt", "Python dicts", streamed],
    ["python-pprint-unary.txt", "Python dicts", unary],
    ["python-raw-bytes.txt", "Python bytes", streamed],
    ["python-rich-guides.txt", "Python repr", unary],
    ["vcrpy.json", "vcrpy cassette", unary],
    ["vcrpy.yaml", "vcrpy cassette", streamed],
  ])("%s is read as %s", async (name, form, answer) => {
    const report = await paste(read("printed", name));
    expect([report.form, answers(report), report.exchanges.flatMap(faultsOf)]).toEqual([form, [answer], []]);
  });

  it.each(["python-helper.txt", "python-responses.txt"])("%s has the text once", async (name) => {
    const { exchanges } = await paste(read("printed", name));
    expect(exchanges.map(({ choices }) => choices[0].content)).toEqual(["It is 18°C in Zürich today."]);
  });

  it.each(["curl-error.txt", "python-error.txt"])("%s is the server's refusal", async (name) => {
    const [exchange] = (await paste(read("printed", name))).exchanges;
    expect([exchange.status, faultsOf(exchange)]).toEqual([400, ["transport/server-error"]]);
  });

  it.each(["node-shallow.txt", "node-unary-shallow.txt"])("%s names what Node left out", async (name) => {
    const report = await paste(read("printed", name));
    expect(reasons(report)).toMatch(/^1: Node's console printed \[Object\]/);
    expect(report.exchanges.flatMap(faultsOf)).toEqual([]);
  });

  it.each([
    ["pastes", "tools.browser.har"],
    ["printed", "mitmproxy.har"],
  ])("%s/%s was garbled by its recorder", async (folder, name) => {
    const { exchanges, skipped } = await load(read(folder, name));
    expect(exchanges[0].hasLost("characters")).toBe(true);
    expect(skipped[0].reason).toMatch(/recorder, not the server, probably garbled/);
  });
});

it.each([
  ["pastes", "tools.container-log.txt", /data: /],
  ["pastes", "tools.curl-verbose.txt", /^data: /],
  ["pastes", "tools.node-console.txt", /^\{/],
  ["pastes", "tools.python-bytes.txt", /^b'data/],
  ["printed", "mitmproxy.har", /"text": "data: /],
  ["printed", "vcrpy.yaml", /data:/],
])("points each frame of %s/%s at its line, and reads it back", async (folder, name, opening) => {
  const text = read(folder, name);
  const [exchange] = (await load(text)).exchanges;
  const lines = text.split("\n");
  const frames = await framesOf(exchange);
  expect(frames.length).toBeGreaterThan(20);
  for (const [index, frame] of frames.entries()) {
    expect(lines[exchange.lineOf(index + 1) - 1]).toMatch(opening);
    expect(frame).toMatch(/^(data: )?(\{"choices":.*\}|\[DONE\])$/);
  }
});
