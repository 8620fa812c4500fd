import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, inject, it } from "vitest";
import { startCodeServer } from "../../scripts/rig/code-server.mjs";
import { ROOT } from "../../scripts/rig/system.mjs";
import { textsOf, Workbench } from "../../scripts/rig/workbench.mjs";
import { chat, finish, text } from "../support/streams";
import { violationsIn } from "./accessibility";

const broken = readFileSync(join(ROOT, "media", "samples", "broken-call.llmtrace"), "utf8");
const TABS = {
  Request: ".request",
  Timing: ".gap-chart",
  "Parser lab": ".lab .block",
  "Raw output": ".explainer",
  Clients: ".client",
  Compare: ".explainer",
  Stream: ".call",
};
let workbench;

beforeAll(async () => {
  // Two exchanges, so that their list is checked too.
  workbench = await Workbench.open(inject("editorUrl"), { "broken.llmtrace": broken + broken });
});

afterAll(() => workbench?.close());

it.each([
  ["Default Dark Modern", "vscode-dark"],
  ["Default Light Modern", "vscode-light"],
  ["Default High Contrast", "vscode-high-contrast"],
  ["Default High Contrast Light", "vscode-high-contrast-light"],
])("passes axe-core in every view under %s", async (theme, kind) => {
  await workbench.useTheme(theme);
  const panel = await workbench.openTrace("broken.llmtrace");
  await panel.locator(`body[data-vscode-theme-kind=${kind}]`).waitFor();
  await panel.locator(".exchange-row[aria-selected=true]").waitFor();
  expect(await violationsIn(panel), "Run").toEqual([]);
  await panel.locator("#exchange-0").click();
  for (const [tab, selector] of Object.entries(TABS)) {
    await panel.getByRole("navigation", { name: "Views" }).getByRole("button", { name: tab }).press("Enter");
    await panel.locator(selector).first().waitFor();
    expect(await violationsIn(panel), tab).toEqual([]);
  }
  await workbench.screenshot(kind);
});

it.each([1000, 720])("clips no control in a window %i pixels wide", async (width) => {
  await workbench.page.setViewportSize({ width, height: 900 });
  const panel = await workbench.openTrace("broken.llmtrace");
  await panel.locator("#exchange-0").click();
  await panel.locator(".call").waitFor();
  const truncate = () =>
    panel
      .locator(".bar :is(button, select), .block, .finding, .frame pre")
      .evaluateAll((all) =>
        all.filter((each) => each.getBoundingClientRect().right > innerWidth).map((each) => each.className),
      );
  await expect.poll(truncate).toEqual([]);
  await workbench.screenshot(`width-${width}`);
});

it("opens a sample from the walkthrough", async () => {
  await workbench.page.setViewportSize({ width: 1440, height: 900 });
  await workbench.closeEditors();
  await workbench.command("Welcome: Open Walkthrough...");
  await workbench.page.locator(".quick-input-list").getByText("Get Started with Deltascope").click();
  const open = workbench.page.getByText("Open a broken call");
  await open.waitFor();
  await workbench.screenshot("walkthrough");
  await open.click();
  const panel = await workbench.panel();
  await expect.poll(() => textsOf(panel, ".badge")).toEqual(["finish: tool_calls, expected length"]);
});

it("opens traces in an untrusted workspace, and reads none of its formats", async () => {
  const formats = { reasoning: [{ name: "acme", think: { open: "<|plan|>", close: "<|/plan|>", start: "open" } }] };
  const files = { "a.sse": chat(text("Hi."), finish("stop")), "a.formats.json": JSON.stringify(formats) };
  const editor = await startCodeServer({ vsix: join(ROOT, "deltascope.vsix"), trustsAll: false });
  const untrusted = await Workbench.open(editor.url, files, {
    settings: { "deltascope.formatsFile": "a.formats.json" },
  });
  try {
    await untrusted.page.locator(".statusbar").getByText("Restricted Mode").waitFor();
    const panel = await untrusted.openTrace("a.sse");
    await expect.poll(() => textsOf(panel, ".chips")).toEqual(["Hi."]);
    expect(await panel.getByLabel("Reasoning parser").last().innerText()).not.toContain("acme");
  } finally {
    await untrusted.close();
    await editor.stop();
  }
});
