import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect, it } from "vitest";
import { ANSWER, call, contentOf, open, scratch, serve } from "../core/net/support";
import { load } from "../support/inspect";
import { role, sse, text } from "../support/streams";
import { start, startServing } from "./running";

const recording = (upstream, out, ...flags) => ["record", "--upstream", upstream, "--out", out, ...flags];

it("reports each exchange as it ends, and adds no key of its own", async () => {
  const { url, seen } = await serve();
  const out = scratch();
  const recorder = await startServing(recording(url, out), { env: { OPENAI_API_KEY: "sk-not-this-one" } });
  expect(String((await call(recorder.url)).bytes)).toBe(ANSWER);
  await expect.poll(() => recorder.output.stdout, { timeout: 20_000 }).toMatch(/conversation 1, turn 1.*Grüezi/s);
  expect(await recorder.stop()).toMatchObject({ status: 0, stderr: expect.stringContaining("Recorded 1 exchange.") });
  expect(seen[0].headers.authorization).toBeUndefined();
  expect((await load(readFileSync(out))).exchanges.map(contentOf)).toEqual(["Grüezi 🌍."]);
});

it("leaves, when killed midway, a trace with all that had been written", async () => {
  const answers = [(response) => response.end(ANSWER), (response) => response.write(sse(role(), text("Half")))];
  const { url } = await serve((response) => answers.shift()(response));
  const out = scratch();
  const recorder = await startServing(recording(url, out));
  await call(recorder.url);
  (await open(recorder.url)).on("error", () => {});
  await expect.poll(() => readFileSync(out, "utf8"), { timeout: 20_000 }).toContain("Half");
  recorder.child.kill("SIGKILL");
  await recorder.ended;
  const { exchanges, error } = await load(`${readFileSync(out)}{"exchange":2,"type":"re`);
  expect(error).toBeUndefined();
  expect(exchanges.map((each) => [contentOf(each), each.ending.outcome])).toEqual([
    ["Grüezi 🌍.", "complete"],
    ["Half", "unrecorded"],
  ]);
});

it("goes on forwarding when the reader of its output has left", async () => {
  const recorder = await startServing(recording((await serve()).url, scratch(), "--json"));
  recorder.child.stdout.destroy();
  for (let times = 0; times < 3; times++) expect(String((await call(recorder.url)).bytes)).toBe(ANSWER);
  expect((await recorder.stop()).stderr).toContain("Recorded 3 exchanges.");
});

it("overwrites no file, and leaves none when its port is taken", async () => {
  const { url } = await serve();
  const out = scratch();
  const taken = await start(recording(url, out, "--port", new URL(url).port)).ended;
  expect([taken.status, taken.stderr, existsSync(out)]).toEqual([2, expect.stringContaining("is in use"), false]);
  writeFileSync(out, "mine");
  expect((await start(recording(url, out)).ended).status).toBe(2);
  expect(readFileSync(out, "utf8")).toBe("mine");
});
