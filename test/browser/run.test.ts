import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, inject, it } from "vitest";
import { textsOf, Workbench } from "../../scripts/rig/workbench.mjs";
import { fixture } from "../support/inspect";
import { args, chat, finish, openCall, sse, text } from "../support/streams";

const RUN = readFileSync(fixture("field", "runs", "cache-misses-20-turns.llmtrace"));
/** No response has a role, and one has a wrong finish. */
const roleless = Array.from({ length: 40 }, (_, at) =>
  `${sse(text("Hi"), ...(at === 30 ? [openCall("f"), args("{}")] : []), finish("stop"))}data: [DONE]\n\n`.replaceAll(
    "chatcmpl-1",
    `chatcmpl-${at}`,
  ),
).join("");
/** A warning comes before the broken arguments. */
const late = chat(openCall("f"), { ...args('{"a"'), id: "other" }, args(": 1"), args(", 'b'}"), finish("tool_calls"));

let workbench;
beforeAll(async () => {
  workbench = await Workbench.open(inject("editorUrl"), {
    "run.llmtrace": RUN,
    "roleless.sse": roleless,
    "late.sse": late,
    "late.sse.gz": gzipSync(late),
    "two.log": `before\nINFO ${late}\nbetween\nINFO ${late}`,
  });
});
afterAll(() => workbench?.close());

const selectedRow = (panel) => () => panel.locator(".exchange-row[aria-selected=true]").getAttribute("id");

it("opens a run on its summary, and leads from a cache miss to the changed characters", async () => {
  const panel = await workbench.openTrace("run.llmtrace");
  await expect.poll(() => textsOf(panel, ".rule-group .occurrences")).toEqual(["#8 #12 #16"]);
  await expect
    .poll(() => textsOf(panel, ".exchange-row .tag"))
    .toEqual(["clock changed", "tools reordered", "result pruned"]);
  expect(await panel.locator(".run-bars .series-cached").count()).toBe(20);
  await workbench.screenshot("run");
  await panel.getByRole("button", { name: "#8", exact: true }).click();
  await panel.getByRole("button", { name: "Show the changes" }).click();
  await expect
    .poll(() => textsOf(panel, ".is-changed :is(.change-head, ins)"))
    .toEqual(["changed messages[0].content system", "Time 12:08."]);
  await workbench.screenshot("changes");
  await panel.getByRole("button", { name: "Request", exact: true }).click();
  await expect.poll(() => textsOf(panel, ".is-from-tool")).toContain("result get_weather 18C and sunny");
  await workbench.screenshot("conversation");
  await panel.getByRole("button", { name: "Show the raw body" }).click();
  await expect.poll(() => panel.locator(".request-body").innerText()).toContain('"model": "scripted"');
  await panel.getByRole("button", { name: "Run", exact: true }).click();
  await expect.poll(selectedRow(panel)).toBe("exchange-7");
});

it("makes one wrong finish stand out from forty equal findings, and gives the keys to the list", async () => {
  const panel = await workbench.openTrace("roleless.sse");
  await expect.poll(() => textsOf(panel, ".rule-group .occurrences")).toEqual(["#31", "40 of 40"]);
  await expect.poll(selectedRow(panel)).toBe("exchange-30");
  expect(await panel.locator(".exchange-row .codicon:not(.muted)").count()).toBe(1);
  await workbench.screenshot("run-common");
  await panel.getByRole("listbox").focus();
  for (const [key, id] of [
    ["Home", 0],
    ["PageDown", 20],
    ["End", 39],
  ]) {
    await workbench.page.keyboard.press(key);
    await expect.poll(selectedRow(panel)).toBe(`exchange-${id}`);
  }
});

it("keeps the search when another tab was shown, and says what a report covers", async () => {
  await (await workbench.openTrace("run.llmtrace")).getByRole("searchbox").fill("step 19");
  await workbench.openFile("two.log");
  await workbench.page.locator(".tab").getByText("run.llmtrace").click();
  const panel = await workbench.panel(".exchange-row");
  await expect.poll(() => panel.getByRole("searchbox").inputValue()).toBe("step 19");
  await panel.locator("#exchange-18").click();
  await panel.locator(".run-navigation").waitFor();
  await panel.getByRole("button", { name: "Copy report" }).click();
  await workbench.choose("Copy Report", "Without the prompt");
  await expect
    .poll(() => workbench.clipboard())
    .toMatch(/run.llmtrace#19`: no findings.*Exchange 19 of 20; the others are not covered.*lines \d+ to \d+/s);
});

it("goes from a problem to its exchange and event", async () => {
  await workbench.openTrace("roleless.sse");
  await workbench.command("Problems: Focus on Problems View");
  await workbench.page.getByPlaceholder("Filter (e.g.").fill("Exchange 31, event 4");
  await workbench.page.locator(".markers-panel").getByText("Exchange 31, event 4").first().dblclick();
  await expect.poll(() => textsOf(workbench.page, ".tab .label-name")).toEqual(["roleless.sse"]);
  await expect
    .poll(async () => textsOf(await workbench.panel(".counter"), ".run-navigation .figure, .counter"))
    .toEqual(["#31 of 40", "event 4 / 5"]);
  await workbench.page.getByPlaceholder("Filter (e.g.").fill("");
});

it("lists the problems of two selections from one log", async () => {
  await workbench.closeEditors();
  for (const start of ["Control+Home", "Control+End"]) {
    await workbench.openFile("two.log");
    await workbench.page.locator(".view-lines").first().click();
    await workbench.page.keyboard.press(start);
    for (let line = 0; line < 15; line++)
      await workbench.page.keyboard.press(start.endsWith("Home") ? "Shift+ArrowDown" : "Shift+ArrowUp");
    await workbench.command("Deltascope: Inspect Selection");
    await workbench.panel();
    await workbench.command("View: Focus First Editor Group");
  }
  await expect.poll(() => workbench.page.locator(".markers-panel").getByText("args/invalid-json").count()).toBe(2);
});

it("shows the worst finding, its culprit and the next step in a small window above a terminal", async () => {
  await workbench.page.setViewportSize({ width: 1280, height: 720 });
  await workbench.command("Terminal: Create New Terminal");
  const panel = await workbench.openTrace("late.sse");
  await expect.poll(() => textsOf(panel, ".counter")).toEqual(["event 5 / 7"]);
  expect(await panel.locator(".headline").innerText()).toMatch(/JSON.*: .+\. \w/);
  await workbench.screenshot("small-exchange");
  await panel.getByRole("button", { name: "First event" }).click();
  await workbench.page.keyboard.press("Space");
  await expect.poll(() => textsOf(panel, ".counter")).toEqual(["event 7 / 7"]);
  const visibleRows = (list) =>
    (Math.min(innerHeight, list.getBoundingClientRect().bottom) - list.getBoundingClientRect().top) / 22;
  // The terminal has kept the height that it had in the larger window, which leaves the panel about 300 pixels.
  expect(await panel.getByRole("listbox").evaluate(visibleRows)).toBeGreaterThan(5);
  await workbench.command("View: Split Editor Right");
  const narrow = await workbench.panel();
  await expect.poll(() => narrow.evaluate(() => innerWidth)).toBeLessThan(500);
  await expect.poll(() => narrow.getByRole("listbox").evaluate(visibleRows)).toBeGreaterThan(2);
  await workbench.screenshot("small-narrow");

  const run = await workbench.openTrace("run.llmtrace");
  const hiddenPixels = (detail) =>
    detail.getBoundingClientRect().bottom - detail.closest(".run-findings").getBoundingClientRect().bottom;
  expect(await run.locator(".rule-detail").evaluate(hiddenPixels)).toBeLessThanOrEqual(0);
  await workbench.screenshot("small-run");
});

it("shows a line of a compressed file", async () => {
  await workbench.page.setViewportSize({ width: 1440, height: 900 });
  await workbench.closeEditors();
  await workbench.openFile("late.sse.gz");
  await workbench.page.getByRole("treeitem", { name: "late.sse.gz" }).click({ button: "right" });
  await workbench.chooseFromMenu("Inspect with Deltascope");
  await (await workbench.panel()).getByRole("button", { name: "Show in file" }).click();
  await workbench.page.locator(".statusbar").getByText("Ln 9, Col 1").waitFor();
  expect(await textsOf(workbench.page, ".tab:not(.dirty) .label-name")).toContain("late.sse.gz (decompressed)");
});
