import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, inject, it } from "vitest";
import { textsOf, Workbench } from "../../scripts/rig/workbench.mjs";
import { fixture } from "../support/inspect";

const NAMES = ["chat-audio.llmtrace", "resp-resumed.llmtrace", "excerpt-inside-a-call.log"];
let workbench;

beforeAll(async () => {
  const files = NAMES.map((name) => [name.replace(".log", ".sse"), readFileSync(fixture("field", "verdicts", name))]);
  const error = readFileSync(fixture("field", "errors", "quoted-llamacpp-rejects-valid-call.txt"));
  workbench = await Workbench.open(inject("editorUrl"), { ...Object.fromEntries(files), "error.sse": error });
});
afterAll(() => workbench?.close());

it("shows the transcript of audio", async () => {
  const panel = await workbench.openTrace("chat-audio.llmtrace");
  await expect.poll(() => textsOf(panel, ".is-transcript .chips")).toEqual([expect.stringContaining("Good ")]);
  await workbench.screenshot("transcript");
});

it("shows the whole text of a resumed stream beside what was streamed", async () => {
  const panel = await workbench.openTrace("resp-resumed.llmtrace");
  await expect.poll(() => textsOf(panel, ".block .chips")).toEqual(["e, friend.", "Hello there, friend."]);
  await workbench.screenshot("resumed");
});

it("blames no character of a call whose start is missing", async () => {
  const panel = await workbench.openTrace("excerpt-inside-a-call.sse");
  await expect.poll(async () => (await textsOf(panel, ".block")).join()).toContain("partly missing");
  expect((await textsOf(panel, ".block")).join()).not.toContain("Not JSON");
  await workbench.screenshot("excerpt");
});

it("explains an error message, and judges the output that it quotes", async () => {
  const panel = await workbench.openTrace("error.sse");
  await expect.poll(() => textsOf(panel, ".finding")).toEqual([expect.stringContaining("is well formed")]);
  await expect
    .poll(() => textsOf(panel, ".block.is-error"))
    .toEqual([expect.stringContaining("Failed to parse input")]);
  await workbench.screenshot("error");
});
