import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { formatCurlCommand } from "../../src/core/report/curl";
import { FORMAT_LINE, recordLine } from "../../src/core/trace/records";
import { call, KEY, open, scratch, serve, storedText } from "../core/net/support";
import { asHar } from "../core/redact/support";
import { har, harEntry } from "../core/trace/importers/support";
import { inspect } from "../support/inspect";
import { args, chat, chatRequest, finish, openCall, role, sse, text, tool } from "../support/streams";
import { start, startServing } from "./running";

const healthy = chat(text("Grüße."), finish("stop"));
const utf16 = (content) => Buffer.from(`\ufeff${content}`, "utf16le");

function fileOf(content, name = "trace.txt") {
  const path = scratch(name);
  writeFileSync(path, content);
  return path;
}

const run = (...words) => start(words).ended;
async function runInEveryFormat(path) {
  const formats = ["text", "json", "markdown", "junit"];
  return Object.fromEntries(
    await Promise.all(formats.map(async (format) => [format, await run("inspect", path, "--format", format)])),
  );
}

describe("what could not be read", () => {
  const two = har(harEntry({ text: healthy }), harEntry({ text: healthy }));
  const bomb = gzipSync(Buffer.alloc(300 << 20, "\n")).toString("base64");
  const stored = (read) =>
    FORMAT_LINE +
    [
      { type: "request" },
      { type: "response", status: 200, headers: [["content-encoding", "gzip"]] },
      { type: "read", time: 1, ...read },
    ]
      .map((record) => `${JSON.stringify({ exchange: 1, ...record })}\n`)
      .join("");

  it.each([
    ["a HAR cut inside an entry", two.slice(0, two.lastIndexOf('"response"')), /truncated inside/],
    [
      "a HAR cut between two entries",
      two.slice(0, two.lastIndexOf('"startedDateTime"')).replace(/\s*\{\s*$/, ""),
      /truncated before the end/,
    ],
    ["a HAR without a body", har(harEntry({})), /did not store the body/],
    ["an oversized body in a HAR", har(harEntry({ text: bomb, encoding: "base64" })), /256 MiB/],
    ["one oversized read", stored({ base64: bomb }), /256 MiB/],
    ["an event that nests too deeply", chat(`{"choices":${"[".repeat(600)}${"]".repeat(600)}}`), /512 levels/],
    ["raw text that is too long", `<think>a</think>${"word ".repeat(2e6)}`, /8 MiB/],
    ["raw text in Windows-1252", Buffer.from("<think>Zürich</think>Yes.", "latin1"), /not valid UTF-8/],
  ])("gives exit 2 and is named in every format: %s", async (_, content, cause) => {
    const results = await runInEveryFormat(fileOf(content));
    for (const { status, stdout, stderr } of Object.values(results)) {
      expect(status).toBe(2);
      expect(stdout + stderr).toMatch(cause);
    }
    expect(results.junit.stdout).toContain("<error ");
    expect(results.markdown.stdout).toMatch(cause);
  });

  it.each([
    ["b.har", two.slice(0, 200)],
    ["b.log", 'DEBUG chunk {"id":"chatcmpl-1","choices":[{"delta":{"conte'],
    ["b.json", utf16(two).subarray(0, 401)],
  ])("fails a folder that holds an unreadable %s", async (name, content) => {
    const path = fileOf(content, name);
    writeFileSync(join(dirname(path), "a.sse"), healthy);
    writeFileSync(join(dirname(path), "README.md"), Buffer.from("Grüße", "latin1"));
    const { status, stdout, stderr } = await run("inspect", dirname(path), "--format", "junit");
    expect(status).toBe(2);
    expect(stdout).toMatch(/<testsuites [^>]*errors="[12]"/);
    expect(stderr).toMatch(/Skipped 1 file.*README/);
  });
});

it("lists the schema keywords that were not applied, in place of a pass", async () => {
  const properties = { a: { type: "string", pattern: "(?P<n>\\d+)", format: "iri" } };
  const body = chatRequest({ tools: [tool("f", { type: "object", properties, $ref: "other.json" })] });
  const results = await runInEveryFormat(
    fileOf(asHar({ body, response: chat(openCall("f"), args('{"a":"x","extra":1}'), finish("tool_calls")) })),
  );
  for (const { status, stdout } of Object.values(results)) {
    expect(status).toBe(0);
    for (const keyword of ["other.json", "pattern", "format"]) expect(stdout).toContain(keyword);
    expect(stdout).not.toMatch(/no findings/i);
  }
});

it("says in every format that the client cancelled", async () => {
  const records = [
    { type: "request", body: JSON.stringify(chatRequest()) },
    { type: "end", time: 3004, outcome: "cancelled" },
  ];
  const results = await runInEveryFormat(fileOf(FORMAT_LINE + records.map((record) => recordLine(1, record)).join("")));
  for (const { stdout } of Object.values(results)) {
    expect(stdout).toContain("Cancelled by the client after 3 s");
    expect(stdout).not.toMatch(/no findings/i);
  }
});

describe("a saved file", () => {
  const tools = JSON.stringify([
    tool("f", { type: "object", properties: { city: { type: "str", description: "Zürich" } } }),
  ]);

  it.each([
    ["inspect", har(harEntry({ text: healthy }))],
    ["inspect", healthy.replaceAll("data:", "12:00:00 DEBUG")],
    ["inspect", '{"model":"m","messages":[{"role":"user","content":"Zürich"}]}'],
    ["parse", "<think>Zürich</think>Ja."],
    ["schema", tools],
  ])("gives %s the same result in UTF-16, and is refused by name in Windows-1252", async (command, content) => {
    const result = async (bytes) => {
      const { status, stdout } = await run(command, fileOf(bytes), "--json");
      return { status, report: { ...JSON.parse(stdout), file: undefined } };
    };
    const expected = await result(content);
    for (const bytes of [utf16(content), utf16(content).swap16()]) expect(await result(bytes)).toEqual(expected);
    expect(await result(Buffer.from(content, "latin1"))).toMatchObject({
      status: 2,
      report: { error: expect.stringContaining("not valid UTF-8") },
    });
  });

  it("keeps its encoding when its schemas are fixed", async () => {
    const path = fileOf(utf16(tools));
    await run("schema", path, "--fix");
    expect(readFileSync(path)).toEqual(utf16(tools.replace('"str"', '"string"')));
  });

  it("is not sent as a prompt if it is not UTF-8", async () => {
    const { url, seen } = await serve();
    const path = fileOf(Buffer.from(JSON.stringify(chatRequest({ user: "Zürich" })), "latin1"));
    expect(await run("send", path, "--url", url)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("not valid UTF-8"),
    });
    expect(seen).toEqual([]);
  });

  it("that is a body with bad bytes gets a finding that blames nobody", async () => {
    const [{ findings }] = (await inspect(Buffer.from(healthy, "latin1"))).exchanges;
    expect(findings).toMatchObject([
      { rule: "text/replacement-char", culprit: "unknown", advice: expect.stringContaining("save it as UTF-8") },
    ]);
  });
});

it("leaves only the exchange with an invalid byte unchecked", async () => {
  const [head, tail] = har(harEntry({ text: healthy }), harEntry({ text: chat(text("a\0b"), finish("stop")) }))
    .replace("\\\\u0000", "\0")
    .split("\0");
  const { error, exchanges } = await inspect(Buffer.concat([Buffer.from(head), Buffer.of(0xfc), Buffer.from(tail)]));
  expect(error).toContain("not valid UTF-8");
  expect(exchanges.map(({ unchecked }) => unchecked.map(({ what }) => what))).toEqual([[], ["Non-ASCII characters"]]);
  expect(exchanges.flatMap(({ findings }) => findings)).toEqual([]);
});

it("says that calls were not checked against a schema if no tools are known", async () => {
  const path = fileOf(chat(openCall("f"), args("{}"), finish("tool_calls")), "call.sse");
  expect(await run("inspect", path)).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/unchecked +The calls against their tools' schemas/),
  });
  const { stdout } = await run("inspect", path, "--tools", fileOf(JSON.stringify([tool("f", { type: "object" })])));
  expect(stdout).toMatch(/\n {2}No findings\.\n/);
});

it("lets no model name start a line of the report", async () => {
  const { stdout } = await run("inspect", fileOf(sse(role()).replace("test-model", "m\\n  No findings.\\n")));
  expect(stdout).not.toMatch(/^\s*No findings/m);
});

it.skipIf(process.platform === "win32")(
  "writes a curl command that a shell runs for a request of any size",
  async () => {
    const body = JSON.stringify(chatRequest({ user: "it's $x ".repeat(40_000) }));
    const script = `curl() { cat; }\n${formatCurlCommand({ body }, "chat/completions")}`;
    expect(spawnSync("bash", [fileOf(script)], { encoding: "utf8" }).stdout).toBe(body);
  },
);

it("does not pass a recording of which nothing was recorded", async () => {
  const recorder = await startServing(["record", "--upstream", (await serve()).url, "--out", scratch()]);
  for (let times = 0; times < 2; times++) await call(recorder.url, { path: "/v1/embeddings?key=zqsecret" });
  const { status, stderr } = await recorder.stop();
  expect(status).toBe(2);
  expect(stderr).toMatch(/POST \/v1\/embeddings is forwarded but not recorded.*2 POSTs to \/v1\/embeddings\./s);
});

it("loses nothing that 100 clients received when the recorder is killed", async () => {
  const upstream = await serve(async (response) => {
    for (; !response.destroyed; await setTimeout(10)) response.write(sse(text("words")));
  });
  const path = scratch();
  const recorder = await startServing(["record", "--upstream", upstream.url, "--out", path]);
  const responses = await Promise.all(
    Array.from({ length: 100 }, () => open(recorder.url, { headers: { authorization: `Bearer ${KEY}` } })),
  );
  let received = 0;
  const closed = responses.map(
    (response) =>
      new Promise((resolve) =>
        response
          .on("data", (bytes) => (received += bytes.length))
          .on("error", () => {})
          .on("close", resolve),
      ),
  );
  await expect.poll(() => received, { timeout: 30_000 }).toBeGreaterThan(1e6);
  recorder.child.kill("SIGKILL");
  await Promise.all(closed);
  const file = readFileSync(path, "utf8");
  expect(storedText(file.slice(0, file.lastIndexOf("\n"))).length).toBeGreaterThanOrEqual(received);
});
