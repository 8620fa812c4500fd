import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { assembled, faultsOf, inspectFile } from "../support/inspect";

// Recordings from other projects, which are under their own licences and so not kept here.
const folder = process.env.DELTASCOPE_CAPTURES;

describe.runIf(folder)("recordings of real providers", () => {
  const expected = folder ? JSON.parse(readFileSync(join(folder, "expected.json"), "utf8")) : {};

  it.each(Object.keys(expected))("assembles %s", async (name) => {
    const { exchanges } = await inspectFile(join(folder, name));
    // The expected results of this set leave out a call to Messages.
    expect(exchanges.filter(({ api }) => api !== "messages").map(assembled)).toEqual(expected[name].exchanges);
  });
});

const nativeFolder = process.env.DELTASCOPE_NATIVE_CAPTURES;

describe.runIf(nativeFolder)("recordings of Messages, Gemini and Ollama", () => {
  const expected = nativeFolder ? JSON.parse(readFileSync(join(nativeFolder, "expected.json"), "utf8")) : {};
  const byValue = ({ api, choices }) => ({
    api,
    choices: choices.map(({ toolCalls, ...choice }) => ({
      ...choice,
      toolCalls: toolCalls.map(({ name, arguments: text }) => ({ name, value: JSON.parse(text) })),
    })),
  });

  it.each(Object.keys(expected))("assembles %s, and finds no fault but an error response", async (name) => {
    const { exchanges } = await inspectFile(join(nativeFolder, name));
    expect(exchanges.map(byValue)).toEqual(expected[name].exchanges.map(byValue));
    expect(exchanges.flatMap(faultsOf).filter((rule) => rule !== "transport/server-error")).toEqual([]);
  });

  it("assembles partialArgs", async () => {
    const { exchanges } = await inspectFile(join(nativeFolder, "gemini/google-stream-tool-call-arguments.chunks.txt"));
    expect(byValue(exchanges[0]).choices[0].toolCalls.map(({ value }) => value.location)).toEqual([
      "Boston",
      "San Francisco",
    ]);
  });
});
