import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { cut } from "../../support/cut";
import { fixture, load } from "../../support/inspect";
import { chat, chatRequest, finish, role, sse, text } from "../../support/streams";
import { ANSWER, call, KEY, record, replay, SSE, serve, trickle } from "./support";

const asking = (content, fields) => ({
  body: JSON.stringify(chatRequest({ messages: [{ role: "user", content }], ...fields })),
});

/** Records one call for each of `calls`. Gives what the client got, and the trace. */
async function recorded(answer, calls = [{}]) {
  const recorder = await record((await serve(answer)).url);
  const answers = [];
  for (const options of calls) answers.push(await call(recorder.url, options).catch(() => {}));
  return { answers, trace: await load(await recorder.stop()) };
}

describe("replay of a recording", () => {
  it("gives the same status, headers and chunks, still compressed", async () => {
    const pieces = cut(gzipSync(ANSWER), [1, 30, 7]);
    const { answers, trace } = await recorded(async (response) => {
      await trickle(response.writeHead(202, { ...SSE, "content-encoding": "gzip", "x-request-id": "7" }), pieces);
      response.end();
    });
    expect(await call(await replay(trace))).toEqual({ ...answers[0], chunks: pieces });
  });

  it.each([
    ["midway", sse(role(), text("Half"))],
    ["after the head", ""],
  ])("cuts again what was cut %s", async (_, half) => {
    const { trace } = await recorded(async (response) => {
      response.writeHead(200, SSE).flushHeaders();
      await trickle(response, [half]);
      response.socket.end();
    });
    const { bytes, complete } = await call(await replay(trace));
    expect([String(bytes), complete]).toEqual([half, false]);
  });

  it("hangs up where the server did so before answering", async () => {
    const { trace } = await recorded((response) => response.destroy());
    await expect(call(await replay(trace))).rejects.toThrow("socket hang up");
  });

  it("serves an error whole, though masking changed its length", async () => {
    const error = `{"error":"Bad key ${KEY}"}`;
    const { trace } = await recorded(
      (response) => response.writeHead(401, { "content-length": error.length }).end(error),
      [{ headers: { authorization: `Bearer ${KEY}` } }],
    );
    const { status, bytes, complete } = await call(await replay(trace));
    expect([status, String(bytes), complete]).toEqual([401, '{"error":"Bad key [redacted]"}', true]);
  });

  it("keeps the recorded pace when asked", async () => {
    const { trace } = await recorded(async (response) => {
      response.write(ANSWER.slice(0, 50));
      await setTimeout(200);
      response.end(ANSWER.slice(50));
    });
    const url = await replay(trace, { keepsPace: true });
    const start = performance.now();
    expect(String((await call(url)).bytes)).toBe(ANSWER);
    expect(performance.now() - start).toBeGreaterThan(190);
  });

  it("answers with the most alike exchange, and with equals in turn", async () => {
    let count = 0;
    const calls = [asking("a"), asking("b"), asking("b"), asking("b", { seed: 1 })];
    const { trace } = await recorded((response) => response.end(chat(text(`#${++count}`), finish("stop"))), calls);
    const url = await replay(trace);
    const served = [];
    for (const options of [calls[3], calls[1], calls[1], calls[1], asking("a", { seed: 2 })])
      served.push(/#\d/.exec((await call(url, options)).bytes)[0]);
    expect(served).toEqual(["#4", "#2", "#3", "#2", "#1"]);
  });
});

describe("replay of other forms", () => {
  it.each([
    ["tools.sse", "/v1/chat/completions", "text/event-stream"],
    ["responses.sse", "/v1/responses", "text/event-stream"],
    ["completions.sse", "/v1/completions", "text/event-stream"],
    ["tools-unary.json", "/v1/chat/completions", "application/json"],
  ])("gives the bytes of %s", async (name, path, type) => {
    const file = readFileSync(fixture("recordings", "llama.cpp", name));
    const { bytes, headers } = await call(await replay(await load(file)), { path });
    expect([String(bytes), headers["content-type"]]).toEqual([String(file), type]);
  });

  it("serves streams that share a file one by one, an event a chunk", async () => {
    const streams = [`: hello\n\n${ANSWER}`, `${chat(text("Two."), finish("stop"))}: bye\n\n`].map((each) =>
      each.replaceAll("\n", "\r\n"),
    );
    const url = await replay(await load(streams.join("")));
    const [first, second] = [await call(url), await call(url)];
    expect([String(first.bytes), String(second.bytes), first.chunks.length]).toEqual([...streams, 5]);
  });

  it("decodes a HAR's body, and drops the headers that no longer fit", async () => {
    const headers = Object.entries({ ...SSE, "content-encoding": "gzip", "content-length": "9", ":status": "200" });
    const entry = {
      request: { method: "POST", url: "https://example.com/v1/chat/completions", headers: [] },
      response: {
        status: 200,
        headers: headers.map(([name, value]) => ({ name, value })),
        content: { encoding: "base64", text: gzipSync(ANSWER).toString("base64") },
      },
    };
    const answer = await call(await replay(await load(JSON.stringify({ log: { entries: [entry] } }))));
    expect([String(answer.bytes), answer.headers["content-encoding"]]).toEqual([ANSWER, undefined]);
  });

  it("masks a key that a HAR's answer quotes, and keeps the events around it whole", async () => {
    const stream = (key) => chat(text(`Your key is ${key}.`), text("Keep it."), finish("stop"));
    const entry = {
      request: {
        method: "POST",
        url: "https://example.com/v1/chat/completions",
        headers: [{ name: "api-key", value: KEY }],
      },
      response: { status: 200, headers: [], content: { text: stream(KEY) } },
    };
    const { chunks } = await call(await replay(await load(JSON.stringify({ log: { entries: [entry] } }))));
    expect(chunks.map(String)).toEqual(stream("[redacted]").split(/(?<=\n\n)/));
  });

  it.each([
    ["tools.sse", "/v1/chat/completions"],
    ["responses.sse", "/v1/responses"],
  ])("frames a list of the chunks of %s as events again", async (name, path) => {
    const file = readFileSync(fixture("recordings", "ollama", name), "utf8");
    const list = file.match(/(?<=^data: )\{.*/gm).join("\n");
    expect(String((await call(await replay(await load(list)), { path })).bytes)).toBe(file);
  });

  it("frames a log's lines as events again", async () => {
    const log = ANSWER.replace(/^data:/gm, "2026-01-02 10:00:00 DEBUG received data:");
    expect(String((await call(await replay(await load(log, { name: "app.log" })))).bytes)).toBe(ANSWER);
  });

  it("lists the trace's models, says what it has no answer for, and refuses a foreign Host", async () => {
    const url = await replay(await load(ANSWER));
    const models = await call(url, { method: "GET", path: "/v1/models" });
    expect(JSON.parse(models.bytes).data.map(({ id }) => id)).toEqual(["test-model"]);
    const missing = await call(url, { path: "/v1/responses" });
    expect([missing.status, String(missing.bytes)]).toEqual([404, expect.stringContaining("POST to chat/completions")]);
    expect((await call(url, { headers: { host: "example.com" } })).status).toBe(403);
  });
});
