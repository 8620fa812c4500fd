import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { JsonScanner, scanJson } from "../../../src/core/json/scanner";
import { TraceView } from "../../../src/core/view/trace-view";
import { load } from "../../support/inspect";
import { chunk, sse } from "../../support/streams";

const TARGET = { exchange: 0 };
const viewOf = async (content) => new TraceView(await load(content), { muted: [], schemaTarget: "openai" });

const entry = (token, probability = 0.9) => {
  const bytes = [...Buffer.from(token)];
  const own = { token: Buffer.from(token).toString(), bytes, logprob: Math.log(probability) };
  return { ...own, top_logprobs: [own, { token: `not ${own.token}`, logprob: -30 }] };
};
const scored = (content, entries, index = 0) => chunk({ content }, { index, logprobs: { content: entries } });
const complete = (...choices) =>
  JSON.stringify({
    object: "chat.completion",
    choices: choices.map((choice, index) => ({ index, finish_reason: "stop", ...choice })),
  });
const spansOf = ({ chips }) =>
  chips.flatMap(({ spans = [], text, offset }) =>
    spans.map(({ start, end, tokens }) => [
      text.slice(start - offset, end - offset),
      ...tokens.map((token) => token.text),
    ]),
  );

const WORDS = Array.from({ length: 3000 }, (_, at) => entry(` w${at}`, { 2500: 4e-6, 10: 0.02 }[at] ?? 0.9));
const UNSTREAMED = complete({
  message: { role: "assistant", content: WORDS.map(({ token }) => token).join("") },
  logprobs: { content: WORDS },
});

test.each([
  ["streamed", sse(...WORDS.map((word) => scored(word.token, [word])))],
  ["non-streaming", UNSTREAMED],
])("the least likely token of a %s response is listed first, and can be opened", async (_, content) => {
  const view = await viewOf(content);
  const { rows, total } = await view.rankedTokens(TARGET, undefined, 0, 2);
  expect([total, ...rows.map(({ text }) => text)]).toEqual([3000, " w2500", " w10"]);
  const { texts, tokens } = await view.step(TARGET, rows[0].event, undefined, { selected: rows[0] });
  expect(spansOf(texts[0])).toContainEqual([" w2500", " w2500"]);
  expect([tokens.shown.index, tokens.alternatives[1].text]).toEqual([2500, "not  w2500"]);
  expect(Math.min(...(await view.timeline(TARGET, 50)).map(({ logprob }) => logprob))).toBe(Math.log(4e-6));
});

test("a character whose first bytes come in an empty delta has both of its tokens", async () => {
  const view = await viewOf(
    sse(scored("a", [entry("a")]), scored("", [entry([0xf0, 0x9f], 0.002)]), scored("🦩", [entry([0xa6, 0xa9], 0.99)])),
  );
  const { texts, tokens } = await view.step(TARGET, 3);
  expect(spansOf(texts[0])).toEqual([
    ["a", "a"],
    ["🦩", "<F0><9F>", "<A6><A9>"],
  ]);
  expect([texts[0].chips[1].logprob, tokens.page.map(({ event }) => event)]).toEqual([Math.log(0.002), [2, 3]]);
  expect((await view.rows(TARGET, "", 1, 1)).rows[0].token).toBe("<F0><9F>");
});

test("however a text is cut into tokens, its spans spell it and hold each token once", async () => {
  const property = fc.asyncProperty(
    fc.string({ unit: "grapheme", minLength: 1, maxLength: 20 }),
    fc.array(fc.integer({ min: 1, max: 5 }), { minLength: 1 }),
    async (text, sizes) => {
      const bytes = [...Buffer.from(text)];
      const entries = [];
      while (bytes.length > 0) entries.push(entry(bytes.splice(0, sizes[entries.length % sizes.length])));
      const spans = spansOf((await (await viewOf(sse(scored(text, entries)))).step(TARGET, 1)).texts[0]);
      expect([spans.map(([spelled]) => spelled).join(""), spans.flat().length - spans.length]).toEqual([
        text,
        entries.length,
      ]);
    },
  );
  await fc.assert(property, { numRuns: 60 });
});

test("tokens that the parser took out are skipped, and tokens that spell another text give no boundaries", async () => {
  const tokens = ["<think>", "It is", " 4", "</think>", "4"].map((token) => entry(token));
  const message = { role: "assistant", reasoning_content: "It is 4", content: "4" };
  const { texts } = await (await viewOf(complete({ message, logprobs: { content: tokens } }))).step(TARGET, 1);
  expect(texts.map(({ chips }) => chips[0].spans.map(({ tokens }) => tokens[0].index))).toEqual([[1, 2], [4]]);
  const [lagging] = (await (await viewOf(sse(scored("held back", [entry("back")])))).step(TARGET, 1)).texts[0].chips;
  expect(lagging).toMatchObject({ spans: undefined, tokenCount: 1 });
});

test("a pinned choice shows only its own tokens", async () => {
  const choice = (word, probability) => ({
    message: { role: "assistant", content: word },
    logprobs: { content: [entry(word, probability)] },
  });
  const view = await viewOf(complete(choice("left", 0.1), choice("right", 0.5)));
  const { tokens } = await view.step(TARGET, 1, 1);
  expect([tokens.page, tokens.alternatives].map((list) => list.map(({ text }) => text))).toEqual([
    ["right"],
    ["right", "not right"],
  ]);
  expect((await view.rankedTokens(TARGET, 1, 0, 9)).rows).toMatchObject([{ text: "right" }]);
  expect((await view.rankedTokens(TARGET, undefined, 0, 9)).rows).toMatchObject([{ text: "left" }, { text: "right" }]);
});

test("the logprobs of the reasoning and token ids are read", async () => {
  const logprobs = { content: null, reasoning_content: [entry("Hm")] };
  const view = await viewOf(sse(chunk({ reasoning_content: "Hm" }, { logprobs, token_ids: [77] })));
  expect((await view.step(TARGET, 1)).tokens.shown).toMatchObject({ text: "Hm", id: 77, logprob: Math.log(0.9) });
});

test.skipIf(!process.env.DELTASCOPE_CAPTURES)("each token of DeepSeek's recording has a probability", async () => {
  const path = join(
    process.env.DELTASCOPE_CAPTURES,
    "genai/deepseek-deepseek-v4-flash_thinking-GenStream-TopLogprobs.yaml",
  );
  expect((await (await viewOf(readFileSync(path))).rankedTokens(TARGET, undefined, 0, 1)).total).toBe(33);
});

const callWith = (args) =>
  sse(
    chunk({
      role: "assistant",
      tool_calls: [{ index: 0, id: "c", type: "function", function: { name: "f", arguments: args } }],
    }),
    chunk({}, { finish_reason: "tool_calls" }),
    "[DONE]",
  );

test("a bad character is quoted whole, and counted as a person would", async () => {
  const view = await viewOf(callWith('{"a":"👨‍👩‍👧é",👍🏽}'));
  const [{ fault, highlights }] = (await view.step(TARGET, 1)).calls;
  expect(fault.message).toMatch(/character 11: .*found "👍🏽"/);
  expect(highlights.map(({ start, end }) => end - start)).toEqual([4, 4]);
  expect((await view.overview(TARGET)).findings[0].message).toMatch(/character 11: .*found "👍🏽"/);
  const scanner = new JsonScanner();
  for (const unit of "[👍]".split("")) scanner.push(unit);
  expect([scanner.fault.character, scanJson("[👍]").fault.character]).toEqual(["👍", "👍"]);
});

test.each([false, true])("the frame of a long delta shows its fault (pretty-printed: %s)", async (isPretty) => {
  const view = await viewOf(callWith(`{"text":"${'line \\"é\\"\\n'.repeat(3000)}",?"end":1}`));
  const { frame } = await view.step(TARGET, 1, undefined, { isPretty });
  const { start, end } = frame.highlights.find(({ kind }) => kind === "error");
  expect([frame.text.slice(start - frame.start, end - frame.start), frame.text.includes("\n  ")]).toEqual([
    "?",
    isPretty,
  ]);
});
