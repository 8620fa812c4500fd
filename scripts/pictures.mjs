// Takes the pictures of the README and the walkthrough in the real editor, and draws the icon. Run `npm run package` first.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startCodeServer } from "./rig/code-server.mjs";
import { ROOT } from "./rig/system.mjs";
import { Workbench } from "./rig/workbench.mjs";

const media = (...path) => join(ROOT, "media", ...path);
const samples = Object.fromEntries(
  readdirSync(media("samples")).map((name) => [name, readFileSync(media("samples", name))]),
);
const THEMES = { dark: "Default Dark Modern", light: "Default Light Modern" };
const ICON = `<div id="icon" style="width:256px;height:256px;border-radius:52px;background:#1f2330;color:#e5a54b;display:grid;place-items:center">
  ${readFileSync(media("activity-bar.svg"), "utf8").replace('width="24" height="24"', 'width="184" height="184"')}</div>`;

/** The pictures are a large part of the .vsix. At this quality they are small, and their text stays sharp. */
const WEBP_QUALITY = 40;

const editor = await startCodeServer({ vsix: join(ROOT, "deltascope.vsix") });
for (const [name, theme] of Object.entries(THEMES)) {
  const settings = { "workbench.colorTheme": theme, "breadcrumbs.enabled": false };
  const workbench = await Workbench.open(editor.url, samples, { settings, viewport: { width: 1400, height: 790 } });
  const shoot = async (picture) => {
    await workbench.command("View: Toggle Primary Side Bar Visibility");
    await workbench.page.mouse.move(0, 0);
    await workbench.page.waitForTimeout(1500);
    // Playwright writes only PNG and JPEG.
    const session = await workbench.page.context().newCDPSession(workbench.page);
    const clip = { ...(await workbench.page.locator(".part.editor").boundingBox()), scale: 1 };
    const { data } = await session.send("Page.captureScreenshot", { format: "webp", quality: WEBP_QUALITY, clip });
    writeFileSync(media("pictures", `${picture}-${name}.webp`), data, "base64");
  };
  await (await workbench.openTrace("broken-call.llmtrace")).locator("#event-24").click();
  await shoot("panel");
  await (await workbench.openTrace("ernie-x1.sse")).getByRole("button", { name: "Parser lab" }).click();
  await shoot("lab");
  await (await workbench.openTrace("agent-run.llmtrace")).locator(".exchange-row[aria-selected=true]").waitFor();
  await shoot("run");
  await workbench.closeEditors();
  await workbench.command("Deltascope: Open Sample");
  await workbench.choose("Open Sample", "An error message");
  await workbench.panel(".finding");
  await shoot("error");
  await workbench.page.goto(`data:text/html,${encodeURIComponent(ICON)}`);
  await workbench.page.locator("#icon").screenshot({ path: media("icon.png"), omitBackground: true });
  await workbench.close();
}
await editor.stop();
