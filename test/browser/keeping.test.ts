import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, inject, it, onTestFinished } from "vitest";
import { textsOf, Workbench } from "../../scripts/rig/workbench.mjs";
import { ANSWER, call, open, SSE, serve } from "../core/net/support";
import { asHar } from "../core/redact/support";
import { chat, chatRequest, finish, text, usage } from "../support/streams";

let workbench;
const BODY =
  '{"model":"m","stream":true,"seed":9007199254740993,"temperature":1.0,"logit_bias":{"9":1,"2":1},"messages":[]}';

beforeAll(async () => {
  workbench = await Workbench.open(inject("editorUrl"), {
    "cut.sse": chat(text("one two"), finish("stop"), usage(90, 10)),
    "cut.request.json": BODY,
    "cut.har": asHar({ body: chatRequest(), response: ANSWER }).slice(0, -200),
  });
});
afterAll(() => workbench?.close());

const notification = (words) => workbench.page.locator(".notification-list-item-message").getByText(words).first();

const recentItem = (window, name) => window.page.getByRole("treeitem", { name }).first();
const showSidebar = (window) => window.command("Deltascope: Focus on Recent View");

it("shows the request as it was sent, and keeps a context length over a reload", async () => {
  let panel = await workbench.openTrace("cut.sse");
  await panel.getByRole("button", { name: "Set context length" }).click();
  await workbench.answer("Context Length", "100");
  await expect.poll(() => textsOf(panel, ".badge")).toEqual(["finish: stop, expected length"]);
  await workbench.reload();
  panel = await workbench.panel();
  await expect.poll(() => textsOf(panel, ".badge")).toEqual(["finish: stop, expected length"]);
  await panel.getByRole("button", { name: "Request", exact: true }).click();
  await panel.getByRole("button", { name: "Show the raw body" }).click();
  await expect.poll(async () => (await textsOf(panel, ".request-body")).join().replaceAll(" ", "")).toBe(BODY);
});

it("says what was not checked in a file that is cut off", async () => {
  await workbench.closeEditors();
  await workbench.openFile("cut.har");
  await workbench.command("Deltascope: Inspect with Deltascope");
  const panel = await workbench.panel();
  await panel.getByText("The trace could not be read in full").waitFor();
  await expect
    .poll(() => textsOf(panel, ".unchecked"))
    .toEqual([expect.stringContaining("stops before the response ended")]);
  await workbench.screenshot("unchecked");
});

it("shows a cancelled request as cancelled everywhere, and lets no window delete a running recording", async () => {
  const upstream = await serve(
    (response, { body }) => String(body).includes("slow") || response.writeHead(200, SSE).end(ANSWER),
  );
  const url = await workbench.startRecording(upstream.url);
  await call(url);
  await open(url, { body: JSON.stringify(chatRequest({ model: "slow" })), signal: AbortSignal.timeout(1000) }).catch(
    () => {},
  );
  const panel = await workbench.panel();
  const cancelled = /Cancelled by the client after [\d.]+ m?s/;
  await panel.getByRole("option").filter({ hasText: "cancelled" }).click();
  await expect.poll(() => textsOf(panel, ".notice")).toEqual([expect.stringMatching(cancelled)]);

  const other = await Workbench.open(inject("editorUrl"));
  onTestFinished(() => other.close());
  await showSidebar(other);
  await recentItem(other, /Recording of .*live/s).waitFor();
  await other.command("Deltascope: Delete All Recent Exchanges");
  await other.page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await other.page.getByText("is still being recorded").first().waitFor();

  await workbench.stopRecording();
  await showSidebar(workbench);
  await recentItem(workbench, cancelled).waitFor();
  await workbench.screenshot("cancelled");
  await (await workbench.openRecent(cancelled)).getByText("2 exchanges").first().waitFor();
});

it("resumes a recording after a reload, on its port and in its panel, and keeps its terminal and its name", async () => {
  const { page } = workbench;
  const upstream = await serve();
  const url = await workbench.startRecording(upstream.url);
  await (await workbench.panel()).getByRole("link", { name: "Open terminal" }).click();
  await page.locator(".terminal-command-decoration").first().waitFor();
  await page.locator(".terminal-wrapper.active .xterm").click();
  workbench.write("state.txt", "");
  await page.keyboard.type("STATE=kept; echo set > state.txt\n");
  await expect.poll(() => workbench.read("state.txt")).toBe("set\n");
  await call(url);

  await workbench.reload();
  await notification("The recording was resumed").waitFor();
  const panel = await workbench.panel(".nothing code");
  expect(String((await call(url)).bytes)).toBe(ANSWER);
  await panel.getByText("finish: stop").waitFor();
  await page.locator(".terminal-command-decoration").first().waitFor();
  await page.locator(".terminal-wrapper.active .xterm").click();
  await page.keyboard.type("echo $STATE > state.txt\n");
  await expect.poll(() => workbench.read("state.txt")).toBe("kept\n");
  await workbench.command("Terminal: Kill All Terminals");

  await workbench.stopRecording();
  await showSidebar(workbench);
  const name = `Recording of ${new URL(upstream.url).host}`;
  await expect.poll(() => page.getByRole("treeitem", { name }).count()).toBe(2);
});

it("redacts a secret header of any name, and sends to the listed model that the filter matches", async () => {
  const secret = "open-sesame-4711";
  const { url, seen } = await serve((response, { method, headers }) =>
    method === "GET"
      ? response.end(JSON.stringify({ data: [{ id: "large" }, { id: "slow-mini" }] }))
      : response.writeHead(200, SSE).end(chat(text(`You said ${headers["x-door"]}.`), finish("eos"))),
  );
  await workbench.closeEditors();
  await workbench.command("Deltascope: Add Endpoint");
  await workbench.choose("Add Endpoint", "Another server");
  await workbench.answer("Add Endpoint: Base URL", url);
  await workbench.answer("Add Endpoint: Name", "Side gate");
  await workbench.answer("API Key for", "");
  await workbench.command("Deltascope: Focus on Endpoints View");
  await workbench.openPickFrom(/Side gate/, "Edit...", "Edit Endpoint");
  await workbench.choose("Edit Endpoint", "Add a header");
  await workbench.answer("Edit Endpoint: Name", "X-Door");
  await workbench.answer("Edit Endpoint: X-Door", secret);

  await workbench.command("Deltascope: Send Request");
  await workbench.filterAndAccept("Send Request: Server", "gate");
  await workbench.filterAndAccept("Send Request: Model", "mini");
  await workbench.answer("Send Request: Prompt", "Knock");
  const panel = await workbench.panel();
  await panel.getByRole("button", { name: "Copy report" }).click();
  await workbench.choose("Copy Report", "With the prompt");
  await expect.poll(() => workbench.clipboard()).toContain("You said [redacted].");
  expect(await workbench.clipboard()).not.toContain(secret);
  expect(seen.at(-1).headers["x-door"]).toBe(secret);
  expect(JSON.parse(seen.at(-1).body).model).toBe("slow-mini");
  const folder = join(inject("editorHome"), "User/globalStorage");
  const stored = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".llmtrace"));
  expect(stored.map((name) => readFileSync(join(folder, name), "utf8")).join()).not.toContain(secret);
});
