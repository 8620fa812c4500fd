// Prints the latency that `deltascope record` adds to a stream, over what a bare node:http pipe adds.
// Server, pipe and recorder are processes of their own, and the three routes take turns.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

const [WARM_UP, ROUNDS, CHUNKS] = [60, 200, 20];
/** Faster than most models: 500 tokens a second. */
const GAP_MS = 2;
const BODY = JSON.stringify({ model: "m", stream: true, messages: [{ role: "user", content: "Hello. ".repeat(600) }] });

/** The same clock in every process, in microseconds. */
const now = () => Number(process.hrtime.bigint()) / 1000;

function event(delta, finish_reason = null, stamps = {}) {
  const choices = [{ index: 0, delta, finish_reason }];
  return `data: ${JSON.stringify({ id: "c", object: "chat.completion.chunk", model: "m", choices, ...stamps })}\n\n`;
}

const ROLES = {
  async server(incoming, response) {
    await once(incoming.resume(), "end");
    const asked = now();
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    for (let count = 0; count < CHUNKS; count++) {
      await setTimeout(GAP_MS);
      response.write(event({ role: "assistant", content: " word" }, null, { asked, sent: now() }));
    }
    response.end(`${event({}, "stop")}data: [DONE]\n\n`);
  },

  pipe(incoming, response) {
    const { url: path, method, headers } = incoming;
    const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    incoming.pipe(request(process.argv[3], { path, method, headers }, relay));
  },
};

/** Delays on the way only: the request's to the server, and each chunk's back. */
function ask(url, delays) {
  return new Promise((resolve, reject) => {
    const start = now();
    const read = (response) => {
      let isFirst = true;
      response.on("end", resolve).on("data", (bytes) => {
        const arrived = now();
        for (const [, asked, sent] of bytes.toString().matchAll(/"asked":([\d.]+),"sent":([\d.]+)/g)) {
          if (isFirst) delays["first token"].push(asked - start + arrived - sent);
          else delays["each chunk"].push(arrived - sent);
          isFirst = false;
        }
      });
    };
    request(`${url}/chat/completions`, { method: "POST" }, read).on("error", reject).end(BODY);
  });
}

async function measure({ CLI, scratch }) {
  const children = [];
  const start = async (...args) => {
    const child = spawn(process.execPath, args, { stdio: ["ignore", "ignore", "pipe"], timeout: 180_000 });
    children.push(child);
    const said = String(await once(child.stderr, "data"));
    return /OPENAI_BASE_URL=(\S+)/.exec(said)?.[1] ?? Promise.reject(new Error(said));
  };
  const noDelays = () => ({ "first token": [], "each chunk": [] });
  try {
    const direct = await start(import.meta.filename, "server");
    const routes = [
      direct,
      await start(import.meta.filename, "pipe", direct),
      await start(CLI, "record", "--upstream", direct, "--out", join(scratch, "bench.llmtrace")),
    ].map((url) => ({ url, delays: noDelays() }));
    for (let round = -WARM_UP; round < ROUNDS; round++) {
      for (const { url, delays } of routes) {
        await ask(url, round < 0 ? noDelays() : delays);
        // One route's bookkeeping must not fall into the next one's time.
        await setTimeout(5);
      }
    }
    return routes.map(({ delays }) => delays);
  } finally {
    for (const child of children) child.kill();
  }
}

const role = ROLES[process.argv[2]];
if (role) {
  const server = createServer(role).listen(0, "127.0.0.1");
  await once(server, "listening");
  console.error(`OPENAI_BASE_URL=http://127.0.0.1:${server.address().port}/v1`);
} else {
  // The server and the pipe are killed, and would leave their scratch folders behind.
  const { median, report, ...places } = await import("./measure.mjs");
  const routes = await measure(places);
  for (const name of Object.keys(routes[0])) {
    const [direct, pipe, recorder] = routes.map((delays) => median(delays[name]));
    report(`${name}: added latency, against a bare pipe's`, (recorder - direct) / (pipe - direct), 1.5);
  }
}
