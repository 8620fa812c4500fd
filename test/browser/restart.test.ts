import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { startCodeServer } from "../../scripts/rig/code-server.mjs";
import { ROOT } from "../../scripts/rig/system.mjs";
import { Workbench } from "../../scripts/rig/workbench.mjs";
import { KEY, scratch, serve } from "../core/net/support";

const HEADER_SECRET = "open-sesame-4711";

it("keeps endpoints, keys, secret headers and Recent when the editor of npm start is stopped and started again", async () => {
  const { url, seen } = await serve();
  const options = { vsix: join(ROOT, "deltascope.vsix"), keptIn: scratch("profile") };
  let editor = await startCodeServer(options);
  const workbench = await Workbench.open(editor.url);
  onTestFinished(async () => {
    await workbench.close();
    await editor.stop();
  });
  const send = async (prompt) => {
    await workbench.command("Deltascope: Send Request");
    await workbench.choose("Send Request: Server", "Lab");
    await workbench.answer("Send Request: Model", "m");
    await workbench.answer("Send Request: Prompt", prompt);
    await (await workbench.panel()).getByText("finish: stop").waitFor();
    await workbench.closeEditors();
  };
  await workbench.command("Deltascope: Add Endpoint");
  await workbench.choose("Add Endpoint", "Another server");
  await workbench.answer("Add Endpoint: Base URL", url);
  await workbench.answer("Add Endpoint: Name", "Lab");
  await workbench.answer("API Key for", KEY);
  await workbench.command("Deltascope: Focus on Endpoints View");
  await workbench.openPickFrom(/Lab/, "Edit...", "Edit Endpoint");
  await workbench.choose("Edit Endpoint", "Add a header");
  await workbench.answer("Edit Endpoint: Name", "X-Door");
  await workbench.answer("Edit Endpoint: X-Door", HEADER_SECRET);
  await send("Before the restart");

  const address = workbench.page.url();
  await workbench.page.goto("about:blank");
  await editor.stop();
  editor = await startCodeServer(options);
  await workbench.page.goto(address);
  await send("After the restart");
  expect(seen.at(-1).headers).toMatchObject({ authorization: `Bearer ${KEY}`, "x-door": HEADER_SECRET });
  await workbench.openRecent("Before the restart");

  const files = readdirSync(editor.home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  const containing = (text) => files.filter((path) => readFileSync(path).includes(text));
  expect(containing("Before the restart")).not.toEqual([]);
  expect([KEY, HEADER_SECRET].flatMap(containing)).toEqual([]);
});
