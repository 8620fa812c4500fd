import { readFileSync, writeFileSync } from "node:fs";
import { expect, it } from "vitest";
import { BODY, KEY, scratch, serve } from "../core/net/support";
import { inspect } from "../support/inspect";
import { chat, finish, role, sse, text } from "../support/streams";
import { start } from "./running";

const send = (url, flags = [], env = {}) => start(["send", "-", "--url", url, ...flags], { env, input: BODY }).ended;

it("reports each of several answers, and stores them so that they read the same", async () => {
  const { url } = await serve();
  const out = scratch();
  const { status, stdout } = await send(url, ["--repeat", "2", "--out", out, "--json"]);
  const { exchanges } = JSON.parse(stdout);
  expect([status, exchanges.map(({ choices }) => choices[0].content)]).toEqual([0, ["Grüezi 🌍.", "Grüezi 🌍."]]);
  expect((await inspect(readFileSync(out))).exchanges).toEqual(exchanges);
});

it("sends only the key that it is told to, and never prints it", async () => {
  const { url, seen } = await serve((response, { headers }) =>
    response.writeHead(401).end(JSON.stringify({ error: { message: `Bad: ${headers.authorization}` } })),
  );
  const env = { OPENAI_API_KEY: "sk-not-this-one", MY_KEY: KEY };
  await send(url, [], env);
  expect(seen.splice(0).map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
  const { status, stdout } = await send(url, ["--key-env", "MY_KEY"], env);
  expect([status, seen[1].headers.authorization]).toEqual([1, `Bearer ${KEY}`]);
  expect(stdout).toContain("Bad: Bearer [redacted]");
});

it("exits with 1 for a cut answer, and with 2 where none came", async () => {
  const { url, close } = await serve((response) => response.write(sse(role()), () => response.socket.end()));
  expect(await send(url)).toMatchObject({ status: 1, stdout: expect.stringContaining("transport/truncated") });
  close();
  expect(await send(url)).toMatchObject({ status: 2, stderr: expect.stringContaining("refused the connection") });
});

it("prints a model's control characters as text", async () => {
  const { url } = await serve((response) => response.end(chat(text("\u001b[2Jgone"), finish("stop"))));
  const { stdout } = await send(url);
  expect(stdout).toContain("[2Jgone");
  expect(stdout).not.toContain("\u001b");
});

it("sends nothing rather than overwrite a file", async () => {
  const { url, seen } = await serve();
  const out = scratch();
  writeFileSync(out, "mine");
  expect((await send(url, ["--out", out])).status).toBe(2);
  expect([readFileSync(out, "utf8"), seen]).toEqual(["mine", []]);
});

it("goes through the environment's proxy, except to loopback", async () => {
  const [proxy, local] = [await serve(), await serve()];
  const tunnels = [];
  proxy.server.on("connect", ({ url, headers }, socket) => {
    tunnels.push([url, headers.authorization]);
    socket.end("HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n");
  });
  const env = { http_proxy: proxy.origin, HTTPS_PROXY: proxy.origin, KEY };
  // The same server, under an address that is not taken for loopback.
  const host = `[::ffff:7f00:1]:${new URL(local.url).port}`;
  expect((await send(`http://${host}/v1`, [], env)).status).toBe(0);
  await send(`https://${host}/v1`, ["--key-env", "KEY"], env);
  expect((await send(local.url, [], env)).status).toBe(0);
  expect(proxy.seen.map(({ url }) => url)).toEqual([`http://${host}/v1/models`, `http://${host}/v1/chat/completions`]);
  expect([tunnels, local.seen.length]).toEqual([Array(2).fill([host, undefined]), 2]);
});
