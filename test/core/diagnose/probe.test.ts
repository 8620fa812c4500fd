import { expect, test } from "vitest";
import { probeJunit, probeMarkdown } from "../../../src/core/diagnose/probe/export";
import { PROBE_PLAN, REQUEST_COUNT } from "../../../src/core/diagnose/probe/plan";
import { probe } from "../../../src/core/diagnose/probe/probe";
import { allExchanges } from "../../support/inspect";
import { faultyAnswer } from "./faulty-server";
import { call, chatAnswer, connectionTo, serve } from "./support";

async function probed(answer, options = {}, fields = {}) {
  const { url, requests } = await serve(answer);
  const connection = await connectionTo(url, fields);
  const report = await probe(connection, { model: "m", ...options });
  const byId = Object.fromEntries(report.checks.map((check) => [check.id, check]));
  const failed = report.checks.filter(({ status }) => status === "fail").map(({ id }) => id);
  return { ...report, report, byId, failed, requests, exchanges: await allExchanges(connection.store) };
}

/** A server with only chat, which turns a bad request down properly. */
const chatOnly = (answer) => (body, path) => {
  if (!path.endsWith("/chat/completions")) return undefined;
  return Array.isArray(body.messages) ? answer(body) : [400, { error: { message: "messages must be a list" } }];
};
const polite = (body) => chatAnswer(body, { content: "No, thank you." });

test("every check fails on a faulty server, each for its own fault", async () => {
  const progress = [];
  const onProgress = (step) => progress.push(step);
  const { checks, counts, requests, exchanges } = await probed(faultyAnswer, {}, { onProgress });
  const total = PROBE_PLAN.length;
  expect(counts).toEqual({ pass: 0, fail: REQUEST_COUNT, unsupported: total - REQUEST_COUNT, inconclusive: 0 });
  const sent = checks.slice(0, REQUEST_COUNT);
  const ruleOf = ({ findings, explanation }) => findings.find(({ message }) => message === explanation)?.rule;
  expect(Object.fromEntries(sent.map((check) => [check.id, ruleOf(check) ?? check.explanation]))).toEqual({
    "chat/no-limit": "finish/missing",
    "chat/no-limit-unary": "finish/missing",
    "chat/length": "finish/stop-at-limit",
    "chat/length-unary": "finish/stop-at-limit",
    "chat/reasoning": "leak/think-tags",
    "chat/usage": "usage/missing",
    "chat/stop-sequence": 'The content contains the stop sequence "today".',
    "chat/choices": "chunk/fewer-choices",
    "chat/non-ascii": "text/replacement-char",
    "chat/logprobs": "logprobs/mismatch",
    "tools/call": "finish/stop-with-tool-calls",
    "tools/call-unary": "finish/stop-with-tool-calls",
    "tools/cut": "finish/tool-calls-truncated",
    "tools/cut-unary": "finish/tool-calls-truncated",
    "tools/choice-none": "tool/choice-ignored",
    "tools/choice-required": "tool/choice-ignored",
    "tools/choice-named": "tool/choice-ignored",
    "tools/parallel": "tool/index-reused",
    "tools/serial": "tool/choice-ignored",
    "tools/result": "leak/special-token",
    "completions/length": "finish/stop-at-limit",
    "completions/prompts": "chunk/fewer-choices",
    "completions/logprobs": "logprobs/mismatch",
    "responses/events": "responses/sequence",
    "responses/unary": "leak/special-token",
    "responses/length": "finish/stop-at-limit",
    "responses/calls": "leak/tool-markup",
    "chat/error": expect.stringContaining("got HTTP 500"),
    "messages/events": "finish/invalid-value",
    "messages/unary": "finish/invalid-value",
    "messages/length": "finish/stop-at-limit",
    "messages/stop-sequence": expect.stringContaining("and not `stop_sequence`"),
    "messages/calls": "finish/stop-with-tool-calls",
    "messages/choice-none": "tool/choice-ignored",
  });
  expect(progress).toEqual(PROBE_PLAN.map(({ title }, done) => ({ done, total, label: title })));
  const generating = requests.filter(({ path }) => !/apply-template|render|tokenize/.test(path));
  expect(sent.map(({ exchange }) => exchanges[exchange].request.body)).toEqual(generating.map(({ body }) => body));
});

test("a model that does not play along fails only what the server should have forced", async () => {
  const { byId, failed } = await probed(chatOnly(polite));
  expect(failed).toEqual(["chat/choices", "chat/logprobs", "tools/choice-required", "tools/choice-named"]);
  for (const id of ["chat/length", "chat/reasoning", "chat/stop-sequence", "tools/call", "tools/cut", "tools/serial"])
    expect(byId[id].status, id).toBe("inconclusive");
  expect(byId["responses/events"].status).toBe("unsupported");
  expect(byId["chat/error"]).toMatchObject({ status: "pass", findings: [] });
});

test("a model that thinks until the limit fails nothing", async () => {
  const thinking = (body) =>
    body.n
      ? [400, { error: { message: "n must be 1" } }]
      : chatAnswer(body, { reasoning_content: "Hm ".repeat(200) }, { finish: "length", tokens: body.max_tokens ?? 99 });
  const { failed, byId } = await probed(chatOnly(thinking));
  expect(failed).toEqual([]);
  expect(byId["chat/choices"].status).toBe("unsupported");
});

test("a call that the model got wrong is inconclusive", async () => {
  const answer = (body) => chatAnswer(body, { tool_calls: [call("get_wether", "{}")] }, { finish: "tool_calls" });
  const { byId } = await probed(chatOnly(answer));
  expect(byId["tools/call"]).toMatchObject({ status: "inconclusive", findings: [{ rule: "tool/name-unknown" }] });
});

test("a fault in every answer fails the one check that is about it, unless it is muted", async () => {
  const answer = chatOnly((body) => chatAnswer(body, { content: "<think>Hm.</think>Hello." }));
  const { byId } = await probed(answer);
  expect(byId["chat/reasoning"].status).toBe("fail");
  expect(byId["chat/usage"]).toMatchObject({ status: "pass", findings: [{ rule: "leak/think-tags" }] });
  expect((await probed(answer, { muted: ["leak/*"] })).failed).not.toContain("chat/reasoning");
});

test("it moves to max_completion_tokens where the server asks for that", async () => {
  const message =
    "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
  const answer = (body) =>
    "max_tokens" in body || "temperature" in body ? [400, { error: { message } }] : polite(body);
  const { checks } = await probed(chatOnly(answer));
  const refused = checks.filter(({ id, status }) => /^(chat|tools)/.test(id) && status === "unsupported");
  expect(refused).toEqual([]);
});

test.each([
  [[422, { detail: "bad" }], "fail"],
  [[200, { error: { message: "bad" } }], "fail"],
  [[429, { error: { message: "slow down" } }], "inconclusive"],
])("the error %j is judged %s", async (reply, status) => {
  const { byId } = await probed((body) => (typeof body.messages === "string" ? reply : undefined));
  expect(byId["chat/error"].status).toBe(status);
});

test.each([401, 404, 503])("an endpoint that only ever answers %i is an error, not a clean result", async (status) => {
  const { error, failed } = await probed(() => [status, { error: { message: "No." } }]);
  expect(error).toContain(`No request got a successful response. HTTP ${status}`);
  expect(failed).toEqual([]);
});

test("cancelling keeps the results so far, and sends no more", async () => {
  const cancel = new AbortController();
  const answer = (body) => (body.max_tokens ? new Promise(() => cancel.abort()) : polite(body));
  const { error, counts, requests } = await probed(answer, {}, { signal: cancel.signal });
  expect(error).toBe("The probe was cancelled.");
  expect(counts).toMatchObject({ pass: 2, fail: 0, inconclusive: PROBE_PLAN.length - 2 });
  expect(requests).toHaveLength(3);
});

test("a request that never ends is inconclusive, and the rest go on", async () => {
  const answer = chatOnly((body) => (body.stop ? new Promise(() => {}) : polite(body)));
  const { byId, error } = await probed(answer, { timeoutSeconds: 2 });
  expect(byId["chat/stop-sequence"]).toMatchObject({ explanation: "The response had not ended after 2 s." });
  expect([byId["tools/result"].status, error]).toEqual(["pass", undefined]);
});

test("a request whose connection drops fails its check, and the rest go on", async () => {
  const { byId, error } = await probed((body, path, response) =>
    body.stop ? void response.destroy() : chatOnly(polite)(body, path),
  );
  expect(byId["chat/stop-sequence"]).toMatchObject({
    status: "fail",
    explanation: "The server closed the connection without sending a response.",
  });
  expect([byId["tools/result"].status, error]).toEqual(["pass", undefined]);
});

test("a request that ends the server fails its check, and the probe says why it stopped", async () => {
  const server = await serve((body) => (body.stop ? server.stop() : polite(body)));
  const { checks, error } = await probe(await connectionTo(server.url), { model: "m" });
  expect(checks.find(({ id }) => id === "chat/stop-sequence").explanation).toContain("may have crashed");
  expect(error).toContain("since the check chat/stop-sequence");
});

test("a failed check names the event of its own fault", async () => {
  const { byId, exchanges } = await probed(faultyAnswer, { only: ["responses/length"] });
  const { event, exchange, findings, explanation } = byId["responses/length"];
  expect([event, exchange, exchanges.length]).toEqual([
    findings.find(({ message }) => message === explanation).event,
    0,
    1,
  ]);
});

test("what the server says stays text in the exports", async () => {
  const { report } = await probed(() => [500, { error: { message: "``` | <b>@all</b>" } }]);
  const markdown = probeMarkdown(report);
  expect(markdown).toContain("````text\nHTTP 500: ``` | <b>@all</b>\n");
  expect(markdown.split("\n").filter((line) => line.startsWith("|") && line.includes("@all"))).toEqual([]);
  expect(probeJunit(report)).toContain(`failures="${REQUEST_COUNT}"`);
  expect(probeJunit(report)).not.toContain("<b>");
});
