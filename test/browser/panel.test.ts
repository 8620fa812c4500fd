import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, inject, it } from "vitest";
import { ROOT } from "../../scripts/rig/system.mjs";
import { textsOf, Workbench } from "../../scripts/rig/workbench.mjs";
import { fixture } from "../support/inspect";
import { args, chat, finish, openCall, role, sse, text } from "../support/streams";

const samples = join(ROOT, "media", "samples");
const MARKUP = '<img src=x onerror="document.title=1"><b>東京 🙂 שלום</b>';
const LONG = 100_000;
const named = (id, model, content, reason) =>
  chat(text(content), finish(reason)).replaceAll("chatcmpl-1", id).replaceAll("test-model", model);
let workbench;

beforeAll(async () => {
  workbench = await Workbench.open(inject("editorUrl"), {
    ...Object.fromEntries(readdirSync(samples).map((name) => [name, readFileSync(join(samples, name))])),
    "long.sse": sse(role(), text("start")) + Array.from({ length: LONG }, (_, at) => sse(text(` w${at}`))).join(""),
    "markup.sse": chat(text(MARKUP), finish("stop")),
    "bad-arguments.sse": chat(openCall("f"), args('{"a": 1'), args(", 'b': 2}"), finish("tool_calls")),
    "no-request.sse": chat(openCall("f"), args('{"a": "1"}'), finish("tool_calls")),
    "f.yaml": "- name: f\n  parameters: { type: object, properties: { a: { type: integer } } }\n",
    "many.log":
      named("a", "alpha", "One.", "stop") + named("b", "beta", "Two", "eos") + named("c", "gamma", "Three.", "stop"),
    "stranger.sse": 'data: {"output":{},"stopReason":"end_turn"}\n\n',
  });
});

afterAll(() => workbench?.close());

const counterOf = (panel) => () => panel.locator(".counter").innerText();

it("opens on the worst finding, and steps, plays and scrubs by keyboard and mouse", async () => {
  const panel = await workbench.openTrace("broken-call.llmtrace");
  const counter = counterOf(panel);
  await expect.poll(counter).toBe("event 27 / 28");
  expect(await textsOf(panel, ".badge")).toEqual(["finish: tool_calls, expected length"]);
  await panel.getByRole("slider").focus();
  for (const [key, event] of [
    ["Home", 1],
    ["ArrowRight", 2],
    ["PageDown", 22],
    ["ArrowUp", 21],
    ["n", 27],
    ["n", 28],
    ["p", 27],
    ["End", 28],
  ]) {
    await workbench.page.keyboard.press(key);
    await expect.poll(counter).toBe(`event ${event} / 28`);
  }
  await panel.getByRole("slider").click({ position: { x: 2, y: 20 } });
  await expect.poll(counter).toBe("event 1 / 28");
  await workbench.page.keyboard.press("Space");
  await expect.poll(counter).toBe("event 28 / 28");

  await panel.getByRole("searchbox").fill("km");
  await expect.poll(() => textsOf(panel, ".event-row .row-number")).toEqual(["24"]);
  await panel.locator(".event-row").click();
  await expect.poll(() => textsOf(panel, ".token")).toEqual(["km 71%", "m 19%", "mph 7.0%"]);
  expect(await textsOf(panel, ".chip.later")).toEqual(["/h", '", "mm']);
});

it("copies a report without the prompt, shows the event in its file, and keeps its place over a reload", async () => {
  const panel = await workbench.openTrace("broken-call.llmtrace");
  await panel.getByRole("button", { name: "Copy report" }).click();
  await workbench.choose("Copy Report", "Without the prompt");
  await expect.poll(() => workbench.clipboard()).toMatch(/finish\/tool-calls-truncated.*\[left out\]/s);

  await panel.locator("#event-20").click();
  await panel.getByRole("button", { name: "Timing" }).click();
  await expect.poll(() => textsOf(panel, ".figures dd")).toContain("236 ms");
  await workbench.reload();
  const restored = await workbench.panel(".timing");
  await restored.getByRole("button", { name: "Stream" }).click();
  await expect.poll(counterOf(restored)).toBe("event 20 / 28");

  await restored.getByRole("button", { name: "Show in file" }).click();
  await workbench.page.locator(".statusbar").getByText("Ln 23, Col 1").waitFor();
});

it("marks the first character of the arguments that is not JSON", async () => {
  const panel = await workbench.openTrace("bad-arguments.sse");
  await expect.poll(() => textsOf(panel, ".chip.current mark")).toEqual(["'"]);
  expect(await panel.locator(".fault").innerText()).toContain("Not JSON from character 10");
});

it("keeps a model's markup as text", async () => {
  const panel = await workbench.openTrace("markup.sse");
  await expect.poll(() => textsOf(panel, ".chips")).toEqual([MARKUP]);
  expect(await panel.locator("img, b").count()).toBe(0);
});

it("draws a window of a long trace, wherever the cursor or the scrollbar is", async () => {
  const panel = await workbench.openTrace("long.sse");
  await expect.poll(() => textsOf(panel, ".chip.current")).toEqual([`w${LONG - 1}`]);
  await panel.getByRole("listbox").evaluate((list) => list.scrollTo(0, list.scrollHeight / 2));
  await panel.locator("#event-50005").click();
  await expect.poll(() => textsOf(panel, ".chip.current")).toEqual(["w50002"]);
  expect(await panel.locator(".event-row, .chip").count()).toBeLessThan(800);
});

it("re-reads the text with chosen parsers, and tries them in the lab", async () => {
  const panel = await workbench.openTrace("ernie-x1.sse");
  await panel.getByLabel("Reasoning parser").last().selectOption("ernie-x1");
  await panel.getByLabel("Tool parser").last().selectOption("ernie-x1");
  await expect
    .poll(() => textsOf(panel, ".tag, .chips"))
    .toEqual(["parsed by Deltascope", "The tide table for Oban will tell.↵", '{"port": "Oban"}']);

  await panel.getByRole("button", { name: "Parser lab" }).click();
  await expect
    .poll(() => textsOf(panel, ".flags code"))
    .toContain("--reasoning-parser ernie-x1 --tool-call-parser ernie-x1");
  await panel.getByRole("textbox", { name: "Raw model text" }).fill('[TOOL_CALLS]add[ARGS]{"a": 1}');
  await expect.poll(() => textsOf(panel, "pre .span-name, .call .chips")).toEqual(["add", '{"a": 1}']);
  await panel.getByRole("button", { name: "Export .sse…" }).click();
  await workbench.saveAs("Export Fixture", "fixture.sse");
  expect(workbench.read("fixture.sse")).toMatch(/"id":"[a-zA-Z0-9]{9}".*"finish_reason":"tool_calls".*\[DONE\]/s);
});

it("checks a trace with no request against a tools file", async () => {
  const panel = await workbench.openTrace("no-request.sse");
  await panel.getByRole("button", { name: "Request", exact: true }).click();
  await panel.getByRole("button", { name: "Check calls against a tools file…" }).click();
  await workbench.choose("Choose Tools File", "f.yaml");
  await panel.getByRole("button", { name: "Stream" }).click();
  await expect.poll(() => textsOf(panel, ".problem")).toEqual(["is a string, not an integer"]);
});

it("lists the exchanges of a file that has several, with the faulty one selected", async () => {
  await workbench.closeEditors();
  await workbench.openFile("many.log");
  await workbench.command("Deltascope: Inspect with Deltascope");
  const panel = await workbench.panel();
  const rows = (selector = "[role=option]") => textsOf(panel, `.exchanges ${selector}`);
  await expect.poll(rows).toEqual(["1 alpha One. stop", "2 beta Two eos finish/invalid-value", "3 gamma Three. stop"]);
  expect(await rows("[aria-selected=true]")).toEqual(["2 beta Two eos finish/invalid-value"]);
  await panel.getByRole("searchbox", { name: "Search exchanges" }).fill("gam");
  await expect.poll(rows).toEqual(["3 gamma Three. stop"]);
  await workbench.page.keyboard.press("Enter");
  await expect.poll(() => textsOf(panel, ".chips")).toEqual(["Three."]);
});

it("inspects the clipboard, and shows no credential from it", async () => {
  await workbench.closeEditors();
  await workbench.copy(readFileSync(fixture("pastes", "tools.curl-verbose.txt"), "utf8"));
  await workbench.command("Deltascope: Inspect Clipboard");
  const panel = await workbench.panel();
  await expect
    .poll(() => textsOf(panel, ".call .chips"))
    .toEqual(['{"city": "Zürich", "days": 3}', '{"city": "東京", "days": 1}']);
  await panel.getByRole("button", { name: "Request", exact: true }).click();
  await expect.poll(() => panel.locator(".request").innerText()).toContain("[redacted]");
  expect(await panel.content()).not.toContain("not-a-real-key");
});

it("says what a file is when it is no trace, and follows the file when it changes", async () => {
  const panel = await workbench.openTrace("stranger.sse");
  await expect.poll(() => panel.locator(".nothing").innerText()).toContain("Bedrock's Converse API");
  await expect
    .poll(
      () => {
        workbench.write("stranger.sse", chat(text("Now."), finish("stop")));
        return textsOf(panel, ".chips");
      },
      { interval: 1000 },
    )
    .toEqual(["Now."]);
});
