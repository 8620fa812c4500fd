import { inspect as print } from "node:util";
import { describe, expect, it } from "vitest";
import { cut } from "../../../support/cut";
import { inspect } from "../../../support/inspect";
import { answers, har, harEntry, namesIn, paste, python, pythonBytes, read, rulesOf } from "./support";

const FOLDERS = ["faults", "recordings/llama.cpp", "recordings/ollama"];
const BODIES = FOLDERS.flatMap((folder) =>
  namesIn(folder, /^(?!expected|.*request\.json)/).map((name) => [`${folder}/${name}`, read(folder, name)]),
);
const payloadsOf = (body) =>
  body.startsWith("{")
    ? body
        .trim()
        .split(/\n(?=\{)/)
        .map((json) => JSON.parse(json))
    : body.match(/(?<=^data: )\{.*/gm).map((json) => JSON.parse(json));
/** Bodies that an SDK could have parsed, and so printed. */
const PARSEABLE = BODIES.filter(([name]) => !/broken|html|dialect|after-done/.test(name));

const eachLine = (change) => (body) => body.split(/\r?\n/).map(change).join("\n");
const eachPayload = (show) => (body) => payloadsOf(body).map(show).join("\n");
const FORMS = {
  "in a fence": (body) => `I get:\n\n\`\`\`\n${body}\n\`\`\`\nAny idea? It ends with data: [DONE]`,
  "in a quote": eachLine((line) => `> ${line}`),
  "before a prompt": (body) => `${body}\nme@box:~$ `,
  "after curl -i": (body) => `HTTP/2 200 \r\ncontent-type: text/event-stream\r\n\r\n${body}`,
  "in a coloured log": eachLine((line, at) => `\x1b[36mapi-1  |\x1b[0m INFO 01-02 10:15:${at} [serve.py:9] ${line}`),
  "in Docker's JSON log": (body) =>
    cut(body, [97])
      .map((log) => JSON.stringify({ log, stream: "stdout" }))
      .join("\n"),
  "wrapped at 80 columns": (body) => (body.match(/^data/gm) ? body.replace(/.{80}(?=.)/g, "$&\n") : body),
  "as bytes": (body) => cut(Buffer.from(body), [61, 200]).map(pythonBytes).join("\n"),
  "as reprs": eachPayload((payload) => python(payload, "Model")),
  "as dicts": eachPayload((payload) => `chunk: ${python(payload)}`),
  "from Node": eachPayload((payload) => print(payload, { depth: null, breakLength: 30 })),
  "pretty-printed behind a prefix": eachPayload((payload, at) =>
    JSON.stringify(payload, null, 2).replace(/^/gm, `2026-01-02T10:15:${at}Z `),
  ),
  "pretty-printed with no indent": eachPayload((payload) => JSON.stringify(payload, null, 1).replace(/^ +/gm, "")),
  "as a JSON array": (body) => JSON.stringify(payloadsOf(body)),
  concatenated: (body) => eachPayload((payload) => JSON.stringify(payload))(body).replaceAll("\n", ""),
};

it("reads every saved body as the wire", async () => {
  for (const [name, body] of BODIES) expect((await inspect(body, { name })).form, name).toBe("response body");
});

it.each([
  ["indented", eachLine((line) => `    ${line}`)],
  ["with spaces on blank lines", eachLine((line) => line || "  ")],
])("finds just the same in a body that is %s", async (_, save) => {
  for (const [name, body] of BODIES) {
    const [saved, clean] = [await inspect(save(body), { name }), await inspect(body, { name })];
    expect([answers(saved), rulesOf(saved)], name).toEqual([answers(clean), rulesOf(clean)]);
  }
});

it("finds just the same in a body that a recorder kept", async () => {
  for (const [name, text] of BODIES) {
    const recorded = await paste(har(harEntry({ text }, { request: { postData: undefined } })));
    const clean = await inspect(text, { name });
    expect([answers(recorded), rulesOf(recorded)], name).toEqual([answers(clean), rulesOf(clean)]);
  }
});

describe.each(Object.entries(FORMS))("a body %s", (_, show) => {
  it("gives the same answer, and no finding that the wire would not", async () => {
    for (const [name, body] of PARSEABLE) {
      const [pasted, clean] = [await paste(show(body)), await inspect(body, { name })];
      expect.soft(pasted.exchanges && answers(pasted), name).toEqual(answers(clean));
      expect.soft(rulesOf(clean), name).toEqual(expect.arrayContaining(pasted.exchanges ? rulesOf(pasted) : []));
    }
  });
});

it("keeps the findings that a paste can show", async () => {
  for (const [name, body] of BODIES.filter(([name]) => !/html|no-role|two-chunks/.test(name))) {
    const [pasted, clean] = [await paste(FORMS["in a fence"](body)), await inspect(body, { name })];
    const shown = rulesOf(clean).filter((rule) => !/truncated|missing-done/.test(rule));
    expect.soft(rulesOf(pasted), name).toEqual(expect.arrayContaining(shown));
  }
});

it("blames the server for nothing in any excerpt of a healthy stream", async () => {
  for (const [name, body] of PARSEABLE.filter(([name]) =>
    /ollama\/(text|tools|responses-length)\.sse|cpp\/(text|tools|completions|two-choices)\.sse/.test(name),
  )) {
    const events = body.trim().split("\n\n");
    const allowed = rulesOf(await inspect(body, { name }));
    for (let from = 0; from < events.length - 3; from++) {
      const cutOut = [
        events.toSpliced(from, 3, "..."),
        events.slice(from),
        events.slice(0, from + 1),
        [...events.slice(0, from + 1), "...", events.at(-1)],
      ];
      for (const kept of cutOut) {
        const report = await paste(`\`\`\`\n${kept.join("\n\n")}\n\`\`\``);
        expect.soft(report.exchanges.length, `${name} ${from}`).toBe(1);
        expect.soft(allowed, `${name} ${from}`).toEqual(expect.arrayContaining(rulesOf(report)));
      }
    }
  }
});
