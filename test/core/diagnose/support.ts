import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { Inspection } from "../../../src/core/inspection";
import { LiveTrace } from "../../../src/core/trace/live";
import { connect } from "../../../src/node/connection";
import { load } from "../../support/inspect";
import { chunk, sse } from "../../support/streams";

export const dist = (name) => join(import.meta.dirname, "../../../dist", name);

export const exchangeOf = async (content, request?) => (await load(content, { request })).exchanges[0];

export async function connectionTo(url, { contextLength, ...fields } = {}) {
  const inspection = new Inspection();
  const connection = await connect({ url }, "{}", new LiveTrace(inspection), {
    store: inspection.store,
    ...fields,
  });
  return { ...connection, contextLength: contextLength ?? connection.contextLength };
}

/** Runs the built command line. It must not block, as the test's own server answers it. */
export function deltascope(args, env = {}) {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, NO_COLOR: "1", ...env } };
    execFile(process.execPath, [dist("cli.js"), ...args], options, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

/** Serves what `answer(body, path)` gives: a text, a JSON value, `[status, either]`, or nothing for a 404. */
export async function serve(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { url: path, method, headers } = request;
    if (method !== "POST") return response.writeHead(404).end();
    const body = await json(request);
    requests.push({ path, body, headers });
    const reply = (await answer(body, path, response)) ?? [404, { error: { message: "No such route." } }];
    const [status, content] = Array.isArray(reply) ? reply : [200, reply];
    response.writeHead(status).end(typeof content === "string" ? content : JSON.stringify(content));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${server.address().port}/v1`, requests, stop };
}

export const call = (name, args, index = 0) => ({
  index,
  id: `call_${name}_${args.length}`,
  type: "function",
  function: { name, arguments: args },
});

/** A chat answer of one message, streamed or unary as the request asks. `tokens: null` leaves out the usage. */
export function chatAnswer({ stream }, fields, { finish = "stop", tokens = 8, choice = {}, envelope = {} } = {}) {
  const usage = tokens && { prompt_tokens: 5, completion_tokens: tokens, total_tokens: 5 + tokens };
  const message = { role: "assistant", ...fields };
  const rest = { finish_reason: finish, ...choice };
  if (stream) return sse(chunk(message, rest, { usage, ...envelope }), "[DONE]");
  const choices = [{ index: 0, message, ...rest }];
  return JSON.stringify({ id: "chatcmpl-1", object: "chat.completion", choices, usage, ...envelope });
}
