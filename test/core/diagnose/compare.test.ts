import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compare, compareStreaming } from "../../../src/core/diagnose/compare/compare";
import { findJsonDifference } from "../../../src/core/diagnose/compare/difference";
import { repeat } from "../../../src/core/diagnose/repeat";
import { cut, pieceSizes } from "../../support/cut";
import { args, chat, chatRequest, finish, openCall, sse, text, usage } from "../../support/streams";
import { call, chatAnswer, connectionTo, exchangeOf, serve } from "./support";

const compared = async (a, b, requestA?, requestB = requestA) =>
  compare(await exchangeOf(a, requestA), await exchangeOf(b, requestB));
const differing = ({ rows }) => rows.filter(({ status }) => status === "different");
const unary = (fields, options?) => chatAnswer({}, fields, options);
const saying = (content, options?) => chatAnswer({ stream: true }, { content }, options);
const PINNED = chatRequest({ temperature: 0 });

describe("where two answers part", () => {
  test("ids, chunking and streaming make no difference", async () => {
    await fc.assert(
      fc.asyncProperty(fc.string({ unit: "grapheme" }), fc.json(), pieceSizes, async (content, json, sizes) => {
        const deltas = [...cut(content, sizes).map((piece) => text(piece)), openCall("f")];
        const streamed = chat(...deltas, ...cut(json, sizes).map((piece) => args(piece)), finish("tool_calls"));
        const whole = unary({ content, tool_calls: [call("f", json)] }, { finish: "tool_calls" });
        expect(await compared(streamed, whole)).toMatchObject({ same: true, cause: "none" });
      }),
    );
  });

  test("it names the event on each side, and never splits a character", async () => {
    const a = chat(text("\n\nSee "), text("the "), text("🦩"), finish("stop"));
    const comparison = await compared(a, chat(text("See the 🦆"), finish("stop")));
    expect(differing(comparison)).toMatchObject([
      { part: "content", a: { text: "🦩", offset: 10, event: 4 }, b: { text: "🦆", offset: 8, event: 2 } },
    ]);
  });

  test("calls, the finish and usage part in that order", async () => {
    const a = chat(
      openCall("f"),
      args('{"a": 1,'),
      args(' "b": 2}'),
      openCall("g", 1),
      finish("tool_calls"),
      usage(5, 9),
    );
    const comparison = await compared(a, unary({ tool_calls: [call("f", '{"a":1,"b":3}')] }));
    expect(differing(comparison).map(({ label, a, b }) => [label, a.text, a.event, b.text])).toEqual([
      ["call 0 arguments", "2}", 4, "3}"],
      ["call 1", "g", 5, ""],
      ["finish", "tool_calls", 6, "stop"],
      ["completion tokens", "9", 7, "8"],
    ]);
  });

  test("what one side does not keep is unknown, not different", async () => {
    const { same, rows } = await compared(saying("Hi.", { tokens: null }), saying("Hi."));
    expect([same, rows.at(-1).status]).toEqual([true, "unknown"]);
  });

  test("a Responses status matches the finish_reason that means the same", async () => {
    const output = [{ type: "function_call", call_id: "c", name: "f", arguments: "{}" }];
    const response = JSON.stringify({ object: "response", status: "completed", output });
    expect((await compared(response, chat(openCall("f", 0, "x", "{}"), finish("tool_calls")))).same).toBe(true);
  });

  test("the result stays small, and keeps a late difference", async () => {
    const calls = (last) => Array.from({ length: 900 }, (_, at) => call(at === 899 ? last : "f", `{"n":${at}}`));
    const content = "x".repeat(1e6);
    const comparison = await compared(
      unary({ content, tool_calls: calls("f") }),
      unary({ content, tool_calls: calls("g") }),
    );
    expect(differing(comparison)).toMatchObject([{ call: 899 }]);
    expect(JSON.stringify(comparison).length).toBeLessThan(10_000);
  });

  test.each([
    ['{"a": "\\u00fc", "b": [1]}', '{"b":[1.0],"a":"ü"}', undefined],
    ['{"a": "x', '{"a":"x', undefined],
    ['{"a": "x y"}', '{"a":"xy"}', [8, 7]],
    ['{"a":"x\\n"}', '{"a":"x\n"}', [7, 7]],
    ['{"id":12345678901234567891}', '{"id":12345678901234567000}', [23, 23]],
  ])("the arguments %s and %s part at %j", (a, b, firstDifference) => {
    expect(findJsonDifference(a, b)).toEqual(firstDifference);
  });

  test("two JSON texts part just when their values differ", () => {
    fc.assert(
      fc.property(fc.json(), fc.json(), (a, b) => {
        expect(findJsonDifference(a, JSON.stringify(JSON.parse(a), null, 2))).toBeUndefined();
        fc.pre(JSON.stringify(JSON.parse(a)).length !== JSON.stringify(JSON.parse(b)).length);
        expect(findJsonDifference(a, b)).toBeDefined();
      }),
    );
  });
});

describe("what explains a difference", () => {
  const tokens = (...texts) => ({ logprobs: { content: texts.map((token) => ({ token, logprob: 0 })) } });
  const both = { tokens: 2, choice: tokens("Hi", " there") };

  test.each([
    ["other words", "sampling", saying("Paris."), saying("Lyon."), chatRequest()],
    ["other words at temperature 0", "sampling", saying("Paris."), saying("Lyon."), PINNED],
    ["lost words, unpinned", "sampling", saying("Hi there"), saying("Hi"), chatRequest()],
    ["lost words and fewer tokens", "sampling", saying("Hi there"), saying("Hi", { tokens: 2 }), PINNED],
    ["only the count", "sampling", saying("Hi."), saying("Hi.", { tokens: 90 }), PINNED],
    ["lost words of as many tokens", "server", saying("Hi there"), saying("Hi"), PINNED],
    ["the same tokens", "server", saying("Hi there", both), saying("there", both), chatRequest()],
    ["only the finish", "server", saying("Hi."), saying("Hi.", { finish: "length" }), chatRequest()],
    ["an error", "unknown", saying("Hi."), sse({ error: { message: "Boom" } }), PINNED],
  ])("%s: %s", async (_, cause, a, b, request) => {
    expect((await compared(a, b, request)).cause).toBe(cause);
  });

  test("requests that differ", async () => {
    const comparison = await compared(saying("Hi there"), saying("Hi"), PINNED, { ...PINNED, stop: [" "], user: "u" });
    expect(comparison).toMatchObject({ cause: "request", explanation: "The requests differ in stop." });
  });
});

describe("sending", () => {
  test("a request goes streamed and unary at temperature 0", async () => {
    const { url, requests } = await serve((body) => chatAnswer(body, { content: body.stream ? "Hi" : "Hi there" }));
    const body = JSON.stringify(chatRequest({ temperature: 1, stream_options: {} }));
    const comparison = await compareStreaming(await connectionTo(url), body);
    expect(comparison).toMatchObject({ cause: "server", exchanges: [0, 1], a: { stream: true }, b: { stream: false } });
    expect(comparison.b.timing.total).toBeGreaterThan(0);
    expect(requests.map(({ body }) => body)).toMatchObject([
      { temperature: 0, stream: true, stream_options: { include_usage: true } },
      { temperature: 0, stream: false, stream_options: null },
    ]);
  });

  test("a repeat counts the answers that have each finding, and none that was cancelled", async () => {
    const cancel = new AbortController();
    const { url, requests } = await serve((body) => {
      if (requests.length === 5) return new Promise(() => cancel.abort());
      const tool_calls = [call("f", "{]"), call("g", "{]", 1)];
      return chatAnswer(body, requests.length % 2 ? { content: "Hi." } : { tool_calls }, { finish: "stop" });
    });
    const request = JSON.stringify(chatRequest());
    const tally = await repeat(await connectionTo(url, { signal: cancel.signal }), request, 9, ["finish/*", "tool/*"]);
    expect(tally).toMatchObject({
      summary: "2 of 4 responses had an error or a warning.",
      rows: [{ rule: "args/invalid-json", count: 2, exchanges: [1, 3] }],
    });
  });
});

test("two errors are no successful comparison", async () => {
  const error = await exchangeOf('{"error":{"message":"Wrong key"}}');
  expect(compare(error, error)).toMatchObject({ isEmpty: true, summary: expect.stringContaining("Neither") });
});
