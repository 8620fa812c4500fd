import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startLlama, startOllama } from "../../scripts/rig/model-servers.mjs";
import { compareStreaming } from "../../src/core/diagnose/compare/compare";
import { probe } from "../../src/core/diagnose/probe/probe";
import { rawOutput } from "../../src/core/diagnose/raw/raw";
import { repeat } from "../../src/core/diagnose/repeat";
import { connectionTo, exchangeOf } from "../core/diagnose/support";
import { fixture } from "../support/inspect";

const recorded = (name) => readFileSync(fixture("recordings", "llama.cpp", name), "utf8");
const requestOf = (name) => recorded(name.replace(/\.\w+$/, ".request.json"));

function running(start) {
  let server;
  beforeAll(async () => {
    server = await start();
  });
  afterAll(() => server?.stop());
  return () => connectionTo(server.url);
}

/** For each check that does not pass, the rule that failed it or else its status. */
async function shortfalls(connection) {
  const { checks, error } = await probe(connection, { model: "scripted" });
  expect(error).toBeUndefined();
  const others = checks.filter(({ status }) => status !== "pass");
  return Object.fromEntries(
    others.map(({ id, status, findings, explanation }) => [
      id,
      status === "fail" ? (findings.find(({ message }) => message === explanation)?.rule ?? explanation) : status,
    ]),
  );
}

const rawOf = async (name, connection) => rawOutput(await exchangeOf(recorded(name), requestOf(name)), { connection });

describe("llama.cpp", () => {
  const connect = running(startLlama);

  test("the probe finds its faults, and passes all else", async () => {
    expect(await shortfalls(await connect())).toEqual({
      "tools/choice-none": "leak/tool-markup",
      "tools/serial": "tool/choice-ignored",
      "responses/events": "responses/missing-field",
      "messages/events": "messages/block-overlap",
      "messages/stop-sequence": expect.stringContaining("with `end_turn`, and not `stop_sequence`"),
      "messages/calls": "messages/missing-field",
      "messages/choice-none": "tool/choice-ignored",
      "responses/length": "finish/stop-at-limit",
    });
  });

  test.each(["text.sse", "tools.sse", "tools-length.sse", "completions.sse", "responses.sse"])(
    "streamed and unary agree for the request of %s",
    async (name) => {
      const comparison = await compareStreaming(await connect(), requestOf(name));
      expect(comparison).toMatchObject({ same: true, a: { stream: true }, b: { stream: false } });
    },
  );

  test("a repeat counts a fault each time", async () => {
    const { rows } = await repeat(await connect(), requestOf("tools-serial.sse"), 5);
    expect(rows).toMatchObject([{ rule: "tool/choice-ignored", count: 5 }]);
  });

  test.each([
    ["tools-unary.json", "logprobs", "nobody", "}}\n</tool_call>"],
    ["tools.sse", "rendered-prompt", "nobody", "}}\n</tool_call>"],
    ["text.sse", "rendered-prompt", "nobody", "It is 18°C in Zürich today."],
    ["tools-none.sse", "rendered-prompt", "server", "}}\n</tool_call>"],
    ["tools-length.sse", "rendered-prompt", "request", '"city": "Zür'],
  ])("the raw text of %s comes by %s, and points at: %s", async (name, route, lookAt, end) => {
    const output = await rawOf(name, await connect());
    expect(output).toMatchObject({ route, lookAt, isDoubtful: false, freshExchange: expect.any(Number) });
    expect([output.text.slice(0, 7), output.text.slice(-end.length)]).toEqual(["<think>", end]);
  });
});

// On a busy machine Ollama takes seconds for each answer.
describe("Ollama", { timeout: 360_000 }, () => {
  const connect = running(startOllama);

  test("the probe finds its faults, and passes all else that it supports", async () => {
    expect(await shortfalls(await connect())).toEqual({
      "chat/choices": "chunk/fewer-choices",
      "tools/choice-none": "tool/choice-ignored",
      "tools/serial": "tool/choice-ignored",
      "completions/prompts": "unsupported",
      "completions/logprobs": "logprobs/mismatch",
      "responses/length": "finish/stop-at-limit",
      "responses/events": "responses/event-order",
      "responses/calls": "responses/id-mismatch",
      "messages/stop-sequence": expect.stringContaining("with `end_turn`, and not `stop_sequence`"),
      "messages/choice-none": "tool/choice-ignored",
      "template/start-token": "inconclusive",
      "template/tools": "prompt/garbled",
      "template/nested-schema": expect.stringMatching(/without the `minimum` of "crew".*Go value/),
      "template/strings": "prompt/garbled",
    });
  });

  test("its logprobs leave out the think tags, which is not held against its parser", async () => {
    expect(await rawOf("text.sse", await connect())).toMatchObject({
      route: "logprobs",
      lookAt: "unknown",
      isDoubtful: true,
    });
  });
});
