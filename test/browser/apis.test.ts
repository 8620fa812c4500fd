import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, inject, it } from "vitest";
import { startLlama } from "../../scripts/rig/model-servers.mjs";
import { textsOf, Workbench } from "../../scripts/rig/workbench.mjs";
import { serve } from "../core/net/support";
import { fixture } from "../support/inspect";
import { geminiChunk, jsonLines, ollamaChunk } from "../support/native";
import { sse } from "../support/streams";

const recording = (name) => readFileSync(fixture("recordings", "llama.cpp", name));
const partial = (functionCall) => geminiChunk([{ functionCall }]);
const entry = (jsonPath, stringValue) => partial({ partialArgs: [{ jsonPath, stringValue }], willContinue: true });
let llama;
let workbench;

beforeAll(async () => {
  llama = await startLlama();
  workbench = await Workbench.open(inject("editorUrl"), {
    "messages.sse": recording("messages-tools.sse"),
    "messages.request.json": recording("messages-tools.request.json"),
    "gemini.sse": sse(
      partial({ name: "book", willContinue: true }),
      entry("$.city", "Zü"),
      entry("$.city", "rich"),
      entry("$.guests[0].name", "Ada"),
      partial({}),
      geminiChunk([], "STOP"),
    ),
    "either.request.json": '{ "model": "m", "messages": [{ "role": "user", "content": "Hi" }], "options": {} }',
  });
});

afterAll(async () => {
  await workbench?.close();
  await llama?.stop();
});

it("shows a Messages stream with its findings, and answers its calls on the same API", async () => {
  const panel = await workbench.openTrace("messages.sse");
  await expect
    .poll(() => textsOf(panel, ".finding"))
    .toEqual([expect.stringContaining("messages/block-overlap"), expect.stringContaining("messages/missing-field")]);
  await workbench.screenshot("messages");
  await panel.getByRole("button", { name: "Answer calls" }).click();
  await workbench.answer("Answer Tool Calls (1/2)", "18");
  await workbench.answer("Answer Tool Calls (2/2)", "9");
  await workbench.chooseServer("Answer Tool Calls", llama.url);
  const next = await workbench.panel(".block.is-content");
  await expect.poll(() => textsOf(next, ".is-content .chips")).toEqual(["It is 18°C in Zürich today."]);
  expect(await textsOf(next, ".route")).toEqual(["messages"]);
});

it("asks which API an ambiguous request is for", async () => {
  const { url, seen } = await serve((response) =>
    response.end(jsonLines([ollamaChunk({ content: "Native." }), ollamaChunk({}, "stop")])),
  );
  await workbench.openFile("either.request.json");
  await workbench.command("Deltascope: Send Request File");
  await workbench.chooseServer("Send Request", url);
  await workbench.choose("Send Request: API", "api/chat");
  await workbench.panel(".chips:has-text('Native.')");
  expect(seen.at(-1).url).toBe("/api/chat");
});

it("shows Gemini's partialArgs as growing arguments", async () => {
  const panel = await workbench.openTrace("gemini.sse");
  await expect.poll(() => textsOf(panel, ".chips")).toEqual(['{"city":"Zürich","guests":[{"name":"Ada"}]}']);
  await panel.locator(".event-row").nth(2).click();
  await expect.poll(() => panel.locator(".counter").innerText()).toBe("event 3 / 6");
  await workbench.screenshot("gemini");
});
