import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { faultsOf, fixture, inspectFile } from "../../support/inspect";

async function faultsUnder(folder) {
  const names = readdirSync(folder, { recursive: true }).map((name) => name.replaceAll("\\", "/"));
  const faults = {};
  for (const name of names.filter((each) => /\/.*\./.test(each) && !each.endsWith(".request.json")).sort()) {
    const { exchanges, error } = await inspectFile(join(folder, name));
    const found = error === undefined ? exchanges.flatMap(faultsOf) : [error];
    if (found.length > 0) faults[name] = found.join(" ");
  }
  return faults;
}

describe("findings on real traffic", () => {
  it("are just the faults of llama.cpp and Ollama", async () => {
    expect(await faultsUnder(fixture("recordings"))).toEqual({
      "llama.cpp/messages-stop.sse": "messages/block-overlap",
      "llama.cpp/messages-text.sse": "messages/block-overlap",
      "llama.cpp/messages-tools-length.sse": "messages/block-overlap messages/missing-field",
      "llama.cpp/messages-tools-none.sse": "tool/choice-ignored messages/block-overlap messages/missing-field",
      "llama.cpp/messages-tools.sse": "messages/block-overlap messages/missing-field",
      "ollama/messages-tools-none.sse": "tool/choice-ignored",
      "llama.cpp/responses-length.sse": "responses/missing-field responses/sequence finish/stop-at-limit",
      "llama.cpp/responses.sse": "responses/missing-field responses/sequence",
      "llama.cpp/tools-none.sse": "leak/tool-markup",
      "llama.cpp/tools-serial.sse": "tool/choice-ignored",
      "ollama/completions.sse": "logprobs/mismatch",
      "ollama/responses-length.sse": "responses/event-order finish/stop-at-limit",
      "ollama/responses.sse": "responses/event-order responses/id-mismatch",
      "ollama/tools-none.sse": "tool/choice-ignored",
      "ollama/tools-serial.sse": "tool/choice-ignored",
      "ollama/two-choices.sse": "chunk/fewer-choices",
    });
  });

  // Each pinned finding is model-labelled: a model read it against the recording.
  it.runIf(process.env.DELTASCOPE_CAPTURES)("are just the faults of the providers", async () => {
    const faults = await faultsUnder(process.env.DELTASCOPE_CAPTURES);
    await expect(`${JSON.stringify(faults, null, 2)}\n`).toMatchFileSnapshot(fixture("capture-findings.json"));
  });
});
