import { afterAll, beforeAll, expect, inject, it } from "vitest";
import { textsOf, Workbench } from "../../scripts/rig/workbench.mjs";
import { chunk, sse } from "../support/streams";

const entry = (token, probability) => {
  const own = { token: Buffer.from(token).toString(), bytes: [...Buffer.from(token)], logprob: Math.log(probability) };
  const others = ["so", "and", "but", "then"].map((other, at) => ({
    token: ` ${other}`,
    logprob: Math.log((1 - probability) / 2 ** (at + 1)),
  }));
  return { ...own, top_logprobs: [own, ...others] };
};
const scored = (content, entries) => chunk({ content }, { logprobs: { content: entries } });
const finish = (reason) => [chunk({}, { finish_reason: reason }), "[DONE]"];
const calling = (index, args, name) =>
  chunk({
    tool_calls: [{ index, ...(name && { id: `call_${name}`, type: "function" }), function: { name, arguments: args } }],
  });

const VOCABULARY = "the river runs past an old mill where nobody has worked for years".split(" ");
const WORDS = Array.from({ length: 700 }, (_, at) =>
  entry(` ${VOCABULARY[at % 13]}`, { 650: 4e-6, 40: 0.0009, 300: 0.02 }[at] ?? 0.99 - ((at * 37) % 70) / 100),
);
const fields = (prefix) =>
  Array.from({ length: 60 }, (_, at) => `"${prefix}${at}":"a value of some length, number ${at}",`);
const longCall = (index, name) => [
  calling(index, "{", name),
  ...fields(name).map((text) => calling(index, text)),
  calling(index, '"end":1}'),
];
const ROLE = chunk({ role: "assistant" });

let workbench;

beforeAll(async () => {
  const message = { role: "assistant", content: WORDS.map(({ token }) => token).join("") };
  const files = {
    "streamed.sse": sse(ROLE, ...WORDS.map((word) => scored(word.token, [word])), ...finish("stop")),
    "whole.sse": JSON.stringify({
      object: "chat.completion",
      choices: [{ index: 0, message, logprobs: { content: WORDS }, finish_reason: "stop" }],
    }),
    "emoji.sse": sse(
      ROLE,
      scored("", [entry([0xf0, 0x9f], 0.002)]),
      scored("🦩", [entry([0xa6, 0xa9], 0.99)]),
      scored(
        " and 👨‍👩‍👧",
        [" and", " 👨", "\u200d", "👩", "\u200d", "👧"].map((token) => entry(token, 0.3)),
      ),
      ...finish("stop"),
    ),
    "choices.sse": sse(
      ...[0, 1].map((index) => chunk({ role: "assistant" }, { index })),
      chunk({ reasoning_content: "Hm" }, { logprobs: { reasoning_content: [entry("Hm", 0.4)] } }),
      scored("Yes", [entry("Yes", 0.5)]),
      chunk({ content: "No" }, { index: 1, logprobs: { content: [entry("No", 0.2)] } }),
      chunk({}, { index: 1, finish_reason: "stop" }),
      ...finish("stop"),
    ),
    "one-delta.sse": sse(
      ROLE,
      calling(0, `{"text":"${"some words ".repeat(2200)}",👍"end":1}`, "save"),
      ...finish("tool_calls"),
    ),
    "two-calls.sse": sse(ROLE, ...longCall(0, "first"), ...longCall(1, "second"), ...finish("tool_calls")),
  };
  workbench = await Workbench.open(inject("editorUrl"), files, { viewport: { width: 1280, height: 720 } });
});

afterAll(() => workbench?.close());

/** Whether the first match is on screen, and not scrolled out of any box around it. */
const isInView = (panel, selector) =>
  panel
    .locator(selector)
    .first()
    .evaluate(
      (element) =>
        new Promise((resolve) =>
          new IntersectionObserver(([{ intersectionRatio }]) => resolve(intersectionRatio > 0.9)).observe(element),
        ),
    );

it.each(["streamed.sse", "whole.sse"])("goes through the least likely tokens of %s", async (name) => {
  const panel = await workbench.openTrace(name);
  await panel.getByRole("button", { name: "Least likely tokens" }).click();
  await expect
    .poll(async () => (await textsOf(panel, ".token-probability")).slice(0, 3))
    .toEqual(["0.00040%", "0.090%", "2.0%"]);
  const heats = [];
  for (const expected of ["the 0.00040%", "river 0.090%", "river 2.0%"]) {
    await workbench.page.keyboard.press("u");
    await expect.poll(async () => (await textsOf(panel, ".token.chosen"))[0]).toContain(expected);
    for (const selector of [".chips .token-chip.selected", ".token.chosen"])
      await expect.poll(() => isInView(panel, selector), { message: selector }).toBe(true);
    heats.push(
      await panel
        .locator(".chips .token-chip.selected")
        .evaluate((chip) => Number(chip.style.getPropertyValue("--heat")).toFixed(1)),
    );
  }
  expect(heats).toEqual(["0.9", "0.5", "0.3"]);
  await workbench.screenshot(`tokens-${name}`);
});

it("shows a character with both of its tokens, and names the joiners", async () => {
  await workbench.useTheme("Default Dark Modern");
  const panel = await workbench.openTrace("emoji.sse");
  await panel.getByLabel("Colour by").last().selectOption("probability");
  expect(await panel.locator(".token-chip[data-tokens]").getAttribute("title")).toMatch(
    /<F0><9F>" · 0.20%.*\n"<A6><A9>" · 99%/,
  );
  await panel.locator("#event-4").click();
  await expect.poll(() => textsOf(panel, ".token-picker .mark-name")).toEqual(["ZWJ", "ZWJ"]);
  await panel.getByRole("button", { name: "Pretty-print" }).click();
  await expect.poll(() => panel.locator(".frame pre").innerText()).toMatch(/\n +"content": " and/);
  expect(await textsOf(panel, ".frame mark")).toEqual(['" and 👨‍👩‍👧"']);
  await workbench.screenshot("tokens-emoji");
});

it("lists the tokens of the pinned choice only, with those of its reasoning", async () => {
  const panel = await workbench.openTrace("choices.sse");
  await panel.getByRole("button", { name: "Least likely tokens" }).click();
  for (const [choice, expected] of [
    ["1", ["20%"]],
    ["0", ["40%", "50%"]],
  ]) {
    await panel.getByLabel("Choice").last().selectOption(choice);
    await expect.poll(() => textsOf(panel, ".token-probability")).toEqual(expected);
  }
});

it("brings a fault near the end of one long delta into view", async () => {
  const panel = await workbench.openTrace("one-delta.sse");
  for (const selector of [".chips mark", ".frame mark.is-error"]) {
    await expect.poll(() => textsOf(panel, selector)).toEqual(["👍"]);
    await expect.poll(() => isInView(panel, selector), { message: selector }).toBe(true);
  }
  await workbench.screenshot("one-delta");
});

it("keeps the value of the second of two long calls in view", async () => {
  const panel = await workbench.openTrace("two-calls.sse");
  await panel.locator(".timeline").focus();
  for (const key of ["Home", ...Array(5).fill("PageDown")]) await workbench.page.keyboard.press(key);
  await panel.locator('.stream[data-event="101"]').waitFor();
  await workbench.screenshot("two-calls");
  for (const selector of [".chip.current", '.tree-row:has-text("second36")'])
    await expect.poll(() => isInView(panel, selector), { message: selector }).toBe(true);
});
