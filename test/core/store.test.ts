import { spawnSync } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { readTools } from "../../src/core/apis/tools";
import { Inspection } from "../../src/core/inspection";
import { toExchangeJson } from "../../src/core/report/json";
import { createMemorySource } from "../../src/core/trace/sources";
import { TraceView } from "../../src/core/view/trace-view";
import { allExchanges } from "../support/inspect";
import { chat, chatRequest, chunk, finish, openCall, sse, text, tool } from "../support/streams";
import { dist } from "./diagnose/support";

const COUNT = 12;
const KEY = "sk-test-4f9a8b7c6d5e4f3a2b1c";
const URL = "http://host/v1/chat/completions";
const numbers = Array.from({ length: COUNT }, (_, at) => at);

const requestOf = (at, padding = "") =>
  JSON.stringify(
    chatRequest({
      messages: numbers
        .slice(0, at + 1)
        .flatMap((turn) => [
          { role: "assistant", content: `Answer ${turn - 1} é [redacted].` },
          { role: "user", content: `Question q${turn}${padding}` },
        ])
        .slice(1),
    }),
  );
const chunksOf = (at) =>
  [
    chunk({ role: "assistant" }),
    text(`Answer ${at} é ${KEY}.`),
    openCall("f", 0, `call_${at}`, '{"a":1}'),
    finish(at === 7 ? "eos" : "tool_calls"),
  ].map((each) => ({ ...each, id: `chatcmpl-${at}` }));
const bodyOf = (at) => sse(...chunksOf(at), "[DONE]");
const headers = [["authorization", `Bearer ${KEY}`]];

function recordsOf(at) {
  return [
    { type: "request", method: "POST", url: URL, headers, body: requestOf(at) },
    { type: "response", time: 1, status: 200, headers: [] },
    ...bodyOf(at)
      .split(/(?<=\n\n)/)
      .map((each, time) => ({ type: "read", time: time + 2, text: each })),
    { type: "end", time: 9, outcome: "complete" },
  ].map((record) => `${JSON.stringify({ exchange: at + 1, ...record })}\n`);
}

const FORMATS = {
  "a .llmtrace": `{"llmtrace":1}\n${numbers.flatMap(recordsOf).join("")}`,
  "a .llmtrace whose exchanges overlap": `{"llmtrace":1}\n${recordsOf(0)
    .flatMap((_, line) => numbers.map((at) => recordsOf(at)[line]))
    .join("")}`,
  "a HAR file": JSON.stringify(
    {
      log: {
        entries: numbers.map((at) => ({
          request: {
            method: "POST",
            url: URL,
            headers: headers.map(([name, value]) => ({ name, value })),
            postData: { text: requestOf(at) },
          },
          response: { status: 200, content: { text: bodyOf(at) } },
        })),
      },
    },
    null,
    1,
  ),
  "streams back to back": numbers.map((at) => `: ping\r\n\r\n${bodyOf(at).replaceAll("\n", "\r\n")}`).join(""),
  "chunks a line each": numbers
    .flatMap(chunksOf)
    .map((each) => JSON.stringify(each))
    .join("\n"),
  "a terminal session": numbers
    .map((at) => `$ curl ${URL} -H 'Authorization: Bearer ${KEY}' -d '${requestOf(at)}'\n${bodyOf(at)}`)
    .join(""),
  "a log with long requests": numbers.map((at) => logOf(requestOf(at, ' "é" 🙂},'.repeat(700)), at)).join(""),
};

function logOf(request, at) {
  const lines = [`body: ${request}`, ...bodyOf(at).trimEnd().split("\n\n")];
  return lines.map((line) => `10:00:00 INFO request_id=r${at} ${line}\n`).join("");
}

async function open(content, options = {}) {
  const inspection = new Inspection(options);
  await inspection.load(createMemorySource("trace", Buffer.from(content)));
  return inspection;
}

describe.each(Object.entries(FORMATS))("%s that does not fit in memory", (_, content) => {
  it("gives the same exchanges and summaries as when it fits", async () => {
    const [small, large] = [await open(content, { cacheBytes: 0 }), await open(content)];
    const reportOf = async ({ store }) =>
      Promise.all(
        (await allExchanges(store)).map(async (each) => [
          toExchangeJson(each),
          each.turn,
          each.sent,
          await each.frames.payloads(),
        ]),
      );
    expect(small.store.count).toBe(COUNT);
    expect(numbers.filter((id) => small.store.peek(id))).toHaveLength(2);
    expect(small.store.summaries()).toEqual(large.store.summaries());
    expect(await reportOf(small)).toEqual(await reportOf(large));
  });

  it("checks every exchange again when tools are supplied", async () => {
    const { store } = await open(content, { cacheBytes: 0 });
    store.setOptions({ tools: readTools([tool("f", { properties: { a: { type: "string" } } })]) });
    await store.refresh();
    for (const { findings } of store.summaries()) expect(findings.map(({ rule }) => rule.id)).toContain("args/schema");
  });
});

it("gives back each long request of a log as it was logged, whatever it shares with the others", async () => {
  const message = fc.tuple(fc.string({ unit: "binary", minLength: 1 }), fc.nat(900));
  const picks = fc.array(fc.array(fc.nat(5), { maxLength: 8 }), { minLength: 4, maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(fc.array(message, { minLength: 6, maxLength: 6 }), picks, async (pool, histories) => {
      const messages = pool.map(([part, count]) => ({ role: "user", content: `a${part} `.repeat(count) }));
      const system = { role: "system", content: "Be brief. ".repeat(1500) };
      const requests = histories.map((history) =>
        JSON.stringify(chatRequest({ messages: [system, ...history.map((at) => messages[at])] })),
      );
      const { store } = await open(requests.map(logOf).join(""), { cacheBytes: 0 });
      expect((await allExchanges(store)).map(({ sent }) => sent.body)).toEqual(requests);
    }),
    { numRuns: 25 },
  );
});

it("lists, searches and opens exchanges that have left memory", async () => {
  const view = new TraceView(await open(FORMATS["a .llmtrace"], { cacheBytes: 0 }), { muted: ["history/*", "tool/*"] });
  expect((await view.summary()).firstOfInterest).toBe(7);
  expect((await view.exchanges("question q3", 0, 5)).rows).toMatchObject([
    { id: 3, added: "Question q3", times: { total: 9 }, turn: "4" },
  ]);
  expect((await view.step({ exchange: 3 }, 2)).frame.text).toContain("Answer 3");
});

it("reads a long agent run under a small memory cap", { timeout: 120_000 }, () => {
  const folder = mkdtempSync(join(tmpdir(), "deltascope-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "run.llmtrace");
  appendFileSync(path, '{"llmtrace":1}\n');
  const messages = [];
  for (let exchange = 1; exchange <= 2000; exchange++) {
    messages.push({ role: "user", content: `Question ${exchange}` });
    const records = [
      { type: "request", url: URL, body: JSON.stringify(chatRequest({ messages })) },
      { type: "read", time: 1, text: chat(text(`Answer ${exchange}`), finish("stop")) },
      { type: "end", outcome: "complete" },
    ];
    appendFileSync(path, records.map((record) => `${JSON.stringify({ exchange, ...record })}\n`).join(""));
    messages.push({ role: "assistant", content: `Answer ${exchange}` });
  }
  const run = spawnSync(process.execPath, ["--max-old-space-size=128", dist("cli.js"), "inspect", "--json", path], {
    maxBuffer: 2 ** 26,
  });
  expect(run.status).toBe(0);
  expect(JSON.parse(run.stdout).exchanges).toHaveLength(2000);
});
