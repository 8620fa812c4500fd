import { describe, expect, it } from "vitest";
import { compare } from "../../../src/core/diagnose/compare/compare";
import { rawOutput } from "../../../src/core/diagnose/raw/raw";
import { keyOf } from "../../../src/core/exchange/model";
import { findingsOf } from "../../../src/core/rules/findings";
import { faultsOf, inspect, load } from "../../support/inspect";
import { args, chat, chatRequest, chunk, finish, openCall, role, sse, text, tool, usage } from "../../support/streams";
import { call, chatAnswer, connectionTo, exchangeOf, serve } from "../diagnose/support";

const REQUEST = chatRequest({ tools: [tool("f")] });
const JSON_CALL = '{"name": "f", "arguments": {"a": 1}}';
const SOUND = `<tool_call>\n${JSON_CALL}\n</tool_call>`;
const logprobs = (...tokens) => ({ logprobs: { content: tokens.map((token) => ({ token, logprob: 0 })) } });
const said = (content, reason = "stop") => chat(text(content), finish(reason));
const logOf = (...payloads) => payloads.map((each) => `12:00:00 DEBUG chunk: ${JSON.stringify(each)}\n`).join("");

async function blamed(body, request = REQUEST) {
  const [{ findings }] = (await inspect(body, { request })).exchanges;
  return findings.filter(({ severity }) => severity !== "info").map(({ rule, culprit }) => `${rule} ${culprit}`);
}

describe("a call that is left in the content", () => {
  it.each([
    ["that a parser reads", said(SOUND), "server"],
    ["in Llama's function tag", said('<function=f>{"a": 1}</function>'), "server"],
    ["as a Python list", said("[f(a=1)]"), "server"],
    ["as JSON after a sentence", said(`I will look.\n${JSON_CALL}`), "unknown"],
    ["with broken JSON", said(SOUND.replace('"a"', "a")), "model"],
    ["with no opening tag", said(`${JSON_CALL}\n</tool_call>`), "unknown"],
    [
      "with no outer opening tag",
      said("<function=f>\n<parameter=a>\n1\n</parameter>\n</function>\n</tool_call>"),
      "unknown",
    ],
    ["with no closing tag", said(`<tool_call>\n${JSON_CALL}`), "unknown"],
    ["that the limit cut", said(SOUND.slice(0, 30), "length"), "unknown"],
    ["in a fence", said(`Here:\n\`\`\`json\n${JSON_CALL}\n\`\`\``), "unknown"],
  ])("%s", async (_, body, culprit) => expect(await blamed(body)).toEqual([`leak/tool-markup ${culprit}`]));

  it.each([
    `\`\`\`json\n${JSON_CALL}\n\`\`\`\nThat is how a call looks.`,
    '{"name": "f", "description": "A tool.", "parameters": {}}',
    "if token == '<|im_end|>':",
    '<module><function name="foo"><param name="a">1</param></function></module>',
    "[g(a=1)]",
  ])("is not %j", async (content) => expect(await blamed(said(content))).toEqual([]));

  it("takes the verdict of its raw output", async () => {
    const content = `${JSON_CALL}\n</tool_call>`;
    for (const [raw, culprit] of [
      [content, "model"],
      [SOUND, "server"],
    ]) {
      const body = chatAnswer(REQUEST, { content }, { tokens: 1, choice: logprobs(raw) });
      const {
        store,
        exchanges: [exchange],
      } = await load(body, { request: REQUEST });
      store.setOptions({ rawOutputs: { [keyOf(exchange)]: await rawOutput(exchange) } });
      expect(findingsOf(exchange).find(({ rule }) => rule.id === "leak/tool-markup").culprit).toBe(culprit);
    }
  });
});

describe("raw output", () => {
  const parsed = { tool_calls: [call("f", '{"a":1}')] };
  const sound = (request, choice) => chatAnswer(request, parsed, { finish: "tool_calls", tokens: 1, choice });
  const ask = async (trace, request, reply) => {
    const { url, requests } = await serve(reply);
    return {
      ...(await rawOutput(await exchangeOf(trace, request), { connection: await connectionTo(url) })),
      requests,
    };
  };
  const onChat = (reply) => (body, path) => (path.endsWith("/chat/completions") ? reply(body) : undefined);

  it("says when a fresh generation does not repeat the fault", async () => {
    const output = await ask(
      said(SOUND),
      REQUEST,
      onChat((body) => sound(body, logprobs(SOUND))),
    );
    expect(output).toMatchObject({ lookAt: "unknown", explanation: expect.stringContaining("does not repeat") });
  });

  it("asks for token ids without streaming where the server wants that", async () => {
    const output = await ask(sound(REQUEST), REQUEST, (body, path) => {
      if (path === "/detokenize") return { text: body.skip_special_tokens === false ? `${SOUND}<|fin|>` : JSON_CALL };
      if (!path.endsWith("/chat/completions")) return undefined;
      if (body.return_token_ids && body.stream)
        return [400, { message: "return_token_ids is not supported with streaming" }];
      return sound(body, body.return_token_ids ? { token_ids: [7] } : {});
    });
    expect(output).toMatchObject({
      route: "token-ids",
      lookAt: "nobody",
      source: expect.stringContaining("without streaming"),
    });
  });

  it("asks Chat what another API was asked", async () => {
    const request = {
      model: "m",
      instructions: "Be brief.",
      input: "Go",
      tools: [{ type: "function", name: "f", description: "Does it." }],
    };
    const trace = JSON.stringify({ object: "response", status: "completed", output: [] });
    const output = await ask(
      trace,
      request,
      onChat((body) => sound(body, logprobs(SOUND))),
    );
    expect(output).toMatchObject({ text: SOUND, source: expect.stringContaining("through Chat") });
    expect(output.requests[0].body).toMatchObject({
      messages: [
        { role: "system", content: "Be brief." },
        { role: "user", content: "Go" },
      ],
      tools: [{ function: { name: "f", description: "Does it." } }],
    });
  });
});

it("compares raw text by its parse", async () => {
  const [raw] = (await load(SOUND, { name: "raw.txt" })).exchanges;
  const parsed = await exchangeOf(chat(openCall("f"), args('{"a":1}'), finish("tool_calls")));
  expect(compare(raw, parsed).same).toBe(true);
  expect(compare(raw, await exchangeOf(said(SOUND)))).toMatchObject({ same: false, cause: "unknown" });
});

describe("a log", () => {
  const exchangesOf = async (content) => (await inspect(content, { name: "app.log" })).exchanges;

  it("blames no character after an elision", async () => {
    const log = `${logOf(role(), openCall("f"), args('{"a": '))}...\n${logOf(args('xt"}'), finish("tool_calls"))}`;
    expect((await exchangesOf(log)).map(faultsOf)).toEqual([[]]);
  });

  it.each([1, 2, 3])("that prints each line %i times keeps the model's own repeats", async (times) => {
    const payloads = [role(), ...["1", "0", "0", " m"].map((piece) => text(piece)), finish("stop")];
    const exchanges = await exchangesOf(logOf(...payloads.flatMap((each) => Array(times).fill(each))));
    expect(exchanges.map(({ choices }) => choices[0].content)).toEqual(["100 m"]);
  });

  it("may print each response more often than the last", async () => {
    const response = (times) =>
      [role(), text("0"), text("0"), finish("stop")].flatMap((each) =>
        Array(times).fill({ ...each, id: `id-${times}` }),
      );
    const exchanges = await exchangesOf(logOf(...[1, 2, 3].flatMap(response)));
    expect(exchanges.map(({ choices }) => choices[0].content)).toEqual(["00", "00", "00"]);
  });

  it("keeps a last chunk that holds the whole message in its stream", async () => {
    const last = chunk({}, { message: { content: "Hi" }, finish_reason: "stop" }, { object: "chat.completion.done" });
    expect(await exchangesOf(logOf(role(), text("Hi"), last))).toMatchObject([{ choices: [{ content: "Hi" }] }]);
  });
});

it("shows each message of a resumed stream once", async () => {
  const item = (id, text) => ({ id, type: "message", content: [{ type: "output_text", text }] });
  const at = { output_index: 1, item_id: "b", content_index: 0 };
  const events = [
    { type: "response.output_text.delta", ...at, delta: "Two." },
    { type: "response.output_item.done", ...at, item: item("b", "Two.") },
    {
      type: "response.completed",
      response: { id: "r", status: "completed", output: [item("a", "One."), item("b", "Two.")] },
    },
  ].map((event, index) => ({ ...event, sequence_number: 9 + index }));
  const { exchanges } = await inspect(sse(...events));
  expect(exchanges).toMatchObject([{ choices: [{ content: "Two.", recoveredText: "One." }], findings: [] }]);
});

it("finds the next parameter's tag in a value", async () => {
  const body = chat(openCall("f"), args(JSON.stringify({ a: "x\n<parameter=b>\n3" })), finish("tool_calls"));
  expect(await blamed(body)).toEqual(["args/markup unknown"]);
});

it("names reasoning tokens that are counted apart", async () => {
  const counts = {
    prompt_tokens: 5,
    completion_tokens: 2,
    total_tokens: 107,
    completion_tokens_details: { reasoning_tokens: 100 },
  };
  const [{ findings }] = (await inspect(chat(text("Hi."), finish("stop"), { ...usage(0, 0), usage: counts })))
    .exchanges;
  expect(findings).toMatchObject([{ rule: "usage/reasoning-apart", severity: "info" }]);
});

it("starts a new exchange where reasoning follows a stream that was cut", async () => {
  const next = (delta, choice) => chunk(delta, choice, { id: "chatcmpl-2" });
  const body = sse(
    role(),
    text("Hi"),
    next({ role: "assistant", reasoning: "Hm" }),
    next({ content: "Yes" }, { finish_reason: "stop" }),
    "[DONE]",
  );
  expect((await inspect(body)).exchanges.map(faultsOf)).toEqual([["transport/truncated"], []]);
});

it("reads an unclosed call with parameter tags as one", async () => {
  const { exchanges } = await inspect("<function=f>\n<parameter=a>\nx\n<parameter=b>\ny", { name: "raw.txt" });
  expect(exchanges[0].findings.map(({ message }) => message).join()).not.toContain("not a JSON object");
});

it("does not blame the server for the end of a copy that lacks its start", async () => {
  const delta = { type: "response.output_text.delta", output_index: 0, item_id: "a", content_index: 0, delta: "Hi" };
  const { exchanges } = await inspect(sse({ ...delta, sequence_number: 49 }, { ...delta, sequence_number: 50 }));
  expect(exchanges).toMatchObject([{ findings: [], unchecked: [{ what: "The output as a whole" }] }]);
});
