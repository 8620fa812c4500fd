import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { PROBE_PLAN, REQUEST_COUNT } from "../../src/core/diagnose/probe/plan";
import { faultyAnswer } from "../core/diagnose/faulty-server";
import { chatAnswer, deltascope, serve } from "../core/diagnose/support";

const folder = mkdtempSync(join(tmpdir(), "deltascope-probe-"));
afterAll(() => rmSync(folder, { recursive: true }));

const probe = (url, ...flags) =>
  deltascope(["probe", "--url", url, "--model", "m", ...flags], { KEY: "sk-made-up-for-a-test" });

test("it says how many requests it will send, and gives status 1 for a failure", async () => {
  const { status, stdout, stderr } = await probe((await serve(faultyAnswer)).url);
  expect(status).toBe(1);
  expect(stderr).toContain(`Sending ${REQUEST_COUNT} requests`);
  expect(stdout).toMatch(/^fail +tools\/serial/m);
});

test("--json keeps the contract, and --out stores each check's exchange without the key", async () => {
  const { url, requests } = await serve(faultyAnswer);
  const out = join(folder, "probe.llmtrace");
  const { checks } = JSON.parse((await probe(url, "--json", "--out", out, "--key-env", "KEY")).stdout);
  const finding = { rule: "finish/missing", severity: "error", event: 2, message: expect.any(String) };
  expect(checks[0]).toMatchObject({ id: "chat/no-limit", status: "fail", findings: [finding] });
  expect(requests[0].headers.authorization).toBe("Bearer sk-made-up-for-a-test");
  expect(readFileSync(out, "utf8")).not.toContain("sk-made-up");
  expect(JSON.parse((await deltascope(["inspect", "--json", out])).stdout).exchanges).toHaveLength(REQUEST_COUNT);
  const sent = requests.length;
  expect(await probe(url, "--out", out)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("never overwritten"),
  });
  expect(requests).toHaveLength(sent);
});

test("unsupported and inconclusive checks give status 0, in Markdown and JUnit", async () => {
  const isPlain = (body) => Array.isArray(body.messages) && !body.max_tokens;
  const { url } = await serve((body) => (isPlain(body) ? chatAnswer(body, { content: "Hi." }) : undefined));
  const markdown = await probe(url, "--format", "markdown");
  expect(markdown).toMatchObject({ status: 0, stdout: expect.stringMatching(/^\| `chat\/no-limit` \|.*\| pass \|/m) });
  const junit = await probe(url, "--format", "junit");
  expect(junit.stdout).toContain(`failures="0" errors="0" skipped="${PROBE_PLAN.length - 2}"`);
});

test("a server that is not there gives status 2", async () => {
  const { url, stop } = await serve(faultyAnswer);
  stop();
  const { status, stdout } = await probe(url, "--json");
  expect(status).toBe(2);
  expect(JSON.parse(stdout).error).toContain("refused the connection");
});
