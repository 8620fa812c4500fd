import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { assembled, inspectFile } from "../support/inspect";

// Recordings from other projects, which are under their own licences and so not kept here.
const folder = process.env.DELTASCOPE_CAPTURES;

describe.runIf(folder)("recordings of real providers", () => {
  const expected = folder ? JSON.parse(readFileSync(join(folder, "expected.json"), "utf8")) : {};

  it.each(Object.keys(expected))("assembles %s", async (name) => {
    const { exchanges } = await inspectFile(join(folder, name));
    expect(exchanges.filter(({ api }) => api !== "messages").map(assembled)).toEqual(expected[name].exchanges);
  });
});
