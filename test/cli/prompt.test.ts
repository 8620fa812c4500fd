import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { chatAnswer, deltascope, serve } from "../core/diagnose/support";
import { AGENT_REQUEST, renderChatMl } from "../support/prompts";

const folder = mkdtempSync(join(tmpdir(), "deltascope-prompt-"));
afterAll(() => rmSync(folder, { recursive: true }));

function save(name, content) {
  writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  return join(folder, name);
}

const rendering = (template) =>
  serve((body, path) => (path === "/apply-template" ? { prompt: template(body) } : undefined));
const request = save("agent.request.json", AGENT_REQUEST);

test("a request and its trace give the same prompt", async () => {
  const { url } = await rendering(renderChatMl);
  for (const file of [
    request,
    save("agent.json", chatAnswer({}, { content: "Yes." })),
    save("marked.json", `\ufeff${JSON.stringify(AGENT_REQUEST)}`),
  ]) {
    const { status, stdout } = await deltascope(["prompt", file, "--url", url, "--json"]);
    expect([status, JSON.parse(stdout)]).toMatchObject([0, { prompt: renderChatMl(AGENT_REQUEST), findings: [] }]);
  }
});

test("--model replaces the model of a request or a trace, and gives one to a Gemini request", async () => {
  const { url } = await rendering((body) => `${body.model} ${renderChatMl(body)}`);
  const gemini = save("gemini.json", { contents: [{ role: "user", parts: [{ text: "Hi" }] }] });
  for (const file of [request, save("agent.json", chatAnswer({}, { content: "Yes." })), gemini]) {
    const { stdout } = await deltascope(["prompt", file, "--url", url, "--model", "local", "--json"]);
    expect(JSON.parse(stdout).prompt).toMatch(/^local /);
  }
});

test("an error finding gives status 1 unless it is muted, and the prompt stays text", async () => {
  const { url } = await rendering((body) => `\x1b[2J${renderChatMl({ ...body, tools: [] })}`);
  const { status, stdout } = await deltascope(["prompt", request, "--url", url]);
  expect([status, stdout.includes("\x1b")]).toEqual([1, false]);
  expect(stdout).toMatch(/tools\[0\], tool get_weather: not in the prompt.*error +prompt\/dropped/s);
  expect((await deltascope(["prompt", request, "--url", url, "--mute", "prompt/dropped"])).status).toBe(0);
});

test("FILE#N is compared with the turn that it continues, as the client sent that", async () => {
  const { url } = await serve((body, path) => {
    if (path === "/apply-template") return { prompt: renderChatMl(body) };
    return path.endsWith("/chat/completions") ? chatAnswer(body, { content: "Hello." }) : undefined;
  });
  const turn = (time, ...more) => ({
    model: "m",
    messages: [{ role: "system", content: `It is ${time}.` }, { role: "user", content: "Hi" }, ...more],
  });
  const turns = [
    turn("noon"),
    turn("night", { role: "assistant", content: "Hello." }, { role: "user", content: "Bye" }),
  ];
  const entries = turns.map((body) => ({
    request: { method: "POST", url: `${url}/chat/completions`, headers: [], postData: { text: JSON.stringify(body) } },
    response: { status: 200, headers: [], content: { text: chatAnswer(body, { content: "Hello." }) } },
  }));
  const { stdout } = await deltascope([
    "prompt",
    `${save("turns.har", { log: { entries } })}#2`,
    "--url",
    url,
    "--diff",
  ]);
  expect(stdout).toMatch(/\[-oon-\].*first differ at or before the system message.*No findings/s);
});

test("a server with no route gives status 2, and a key that it echoes is masked", async () => {
  const none = await deltascope(["prompt", request, "--url", (await serve(() => undefined)).url]);
  expect(none).toMatchObject({ status: 2, stderr: expect.stringContaining("no route that renders a prompt") });
  const key = "sk-test-0123456789abcdefghij";
  const { url } = await serve(() => [401, { error: { message: `Wrong: ${key}` } }]);
  const { status, stderr } = await deltascope(["prompt", request, "--url", url, "--key-env", "KEY"], { KEY: key });
  expect([status, stderr.includes("HTTP 401"), stderr.includes(key)]).toEqual([2, true, false]);
});

test("the probe can check the template alone, and then generates nothing", async () => {
  const { url, requests } = await rendering(renderChatMl);
  const { status, stdout } = await deltascope(["probe", "--url", url, "--model", "m", "--only", "template/*"]);
  expect([status, requests.some(({ path }) => path.includes("completions"))]).toEqual([0, false]);
  expect(stdout).toContain("vLLM: --reasoning-parser");
});
