import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { Inspection } from "../../../src/core/inspection";
import { startRecorder } from "../../../src/node/recorder";
import { startReplay } from "../../../src/node/replay";
import { TraceWriter } from "../../../src/node/trace-writer";
import { chat, chatRequest, finish, text } from "../../support/streams";

export const KEY = "sk-test-0123456789/abcdefghij";
export const BODY = JSON.stringify(chatRequest());
export const ANSWER = chat(text("Grüezi "), text("🌍."), finish("stop"));
export const SSE = { "content-type": "text/event-stream" };

/** A path in a folder that is removed after the test. */
export function scratch(name = "trace.llmtrace") {
  const folder = mkdtempSync(join(tmpdir(), "deltascope-net-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, name);
}

/** A loopback server for one test. `seen` lists the requests that it got, each with its `body`. */
export async function serve(answer = (response) => response.writeHead(200, SSE).end(ANSWER)) {
  const seen = [];
  const server = createServer(async (incoming, response) => {
    seen.push(Object.assign(incoming, { body: await buffer(incoming).catch(() => undefined) }));
    await answer(response, incoming);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(close);
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { origin, url: `${origin}/v1`, seen, server, close };
}

/** Writes each piece once the one before has left. */
export async function trickle(response, pieces) {
  for (const piece of pieces) await new Promise((resolve) => response.write(piece, resolve));
}

/** A client that changes nothing. Resolves at the head. */
export function open(url, { path = "/v1/chat/completions", method = "POST", body = BODY, ...options } = {}) {
  return new Promise((resolve, reject) => {
    request(url, { path, method, ...options }, resolve)
      .on("error", reject)
      .end(method === "GET" ? undefined : body);
  });
}

export async function call(url, options) {
  const response = await open(url, options);
  const chunks = [];
  response.on("data", (bytes) => chunks.push(bytes)).on("error", () => {});
  await new Promise((resolve) => response.on("close", resolve));
  const { statusCode: status, headers, rawHeaders, complete } = response;
  return { status, headers, rawHeaders, complete, chunks, bytes: Buffer.concat(chunks) };
}

/** `stop` gives the text of the trace. */
export async function record(upstream, options = {}) {
  const writer = new TraceWriter(scratch());
  const inspection = new Inspection();
  const problems = [];
  const notices = [];
  const server = await startRecorder({
    upstream,
    port: 0,
    openWriter: () => writer,
    inspection,
    onProblem: (message) => problems.push(message),
    onNotice: (message) => notices.push(message),
    ...options,
  });
  let closed;
  const stop = async () => {
    closed ??= server.close();
    await closed;
    return readFileSync(writer.path, "utf8");
  };
  onTestFinished(() => closed ?? server.close());
  return { url: server.url, writer, inspection, problems, notices, stop };
}

export async function replay({ store }, options = {}) {
  const onProblem = (message) => {
    throw new Error(message);
  };
  const server = await startReplay(store, { port: 0, onProblem, ...options });
  onTestFinished(server.close);
  return server.url;
}

export const contentOf = (exchange) => exchange.output.findChoice(0)?.content?.text.toString();

/** The body that an exchange's trace kept. */
export async function storedBytes(exchange) {
  const pieces = [];
  for await (const { bytes } of exchange.reads()) pieces.push(bytes);
  return Buffer.concat(pieces);
}

/** The reads of a `.llmtrace` of one exchange, joined, as any other program would read them. */
export function storedText(file) {
  const reads = file
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === "read");
  return String(
    Buffer.concat(reads.map(({ text, base64 }) => (base64 ? Buffer.from(base64, "base64") : Buffer.from(text)))),
  );
}
