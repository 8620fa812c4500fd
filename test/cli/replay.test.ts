import { readFileSync } from "node:fs";
import OpenAI from "openai";
import { expect, it } from "vitest";
import { call } from "../core/net/support";
import { fixture } from "../support/inspect";
import { start, startServing } from "./running";

it("serves a trace to the official SDK, and its very bytes to anyone", async () => {
  const file = fixture("recordings", "llama.cpp", "tools.sse");
  const replay = await startServing(["replay", file]);
  const client = new OpenAI({ baseURL: replay.url, apiKey: "none" });
  const [{ id: model }] = (await client.models.list()).data;
  const message = await client.chat.completions.stream({ model, messages: [] }).finalMessage();
  expect([model, message.tool_calls[0].function.arguments]).toEqual(["scripted", '{"city": "Zürich", "days": 3}']);
  expect(String((await call(replay.url)).bytes)).toBe(readFileSync(file, "utf8"));
  expect((await replay.stop()).status).toBe(0);
});

it("refuses a file that is no trace", async () => {
  const { status, stderr } = await start(["replay", "-"], { input: "Dear diary" }).ended;
  expect([status, stderr]).toEqual([2, expect.stringContaining("not a trace")]);
});
