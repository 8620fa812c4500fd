import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { chromiumPath, condaProgram } from "./programs.mjs";
import { freePort, run, startServer } from "./system.mjs";

const SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
};

/** The real workbench and extension host, served to a browser, with a fresh profile. */
export async function startCodeServer({ vsix, trustsAll = true } = {}) {
  const program = condaProgram("code-server");
  // It needs the Node.js installed beside it: on Node.js 20 it starts and then hangs.
  const env = { PATH: dirname(program) + delimiter + process.env.PATH, EXTENSIONS_GALLERY: "{}" };
  const home = mkdtempSync(join(tmpdir(), "deltascope-editor-"));
  mkdirSync(join(home, "User"));
  writeFileSync(join(home, "User", "settings.json"), JSON.stringify(SETTINGS));
  const profile = [
    `--config=${join(home, "config.yaml")}`,
    `--user-data-dir=${home}`,
    `--extensions-dir=${join(home, "extensions")}`,
  ];
  if (
    vsix &&
    !run(program, [...profile, "--install-extension", vsix], {
      env: { ...process.env, ...env },
      stdio: ["ignore", "ignore", "inherit"],
    })
  ) {
    throw new Error(`${vsix} did not install.`);
  }
  const port = await freePort();
  const flags = [
    "--auth=none",
    `--bind-addr=127.0.0.1:${port}`,
    "--disable-telemetry",
    "--disable-update-check",
    "--disable-proxy",
  ];
  if (trustsAll) flags.push("--disable-workspace-trust");
  const stop = await startServer(program, [...profile, ...flags], `http://127.0.0.1:${port}/healthz`, env);
  return {
    // Webviews need a secure context, which localhost is.
    url: `http://localhost:${port}`,
    home,
    async stop() {
      await stop();
      rmSync(home, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}

/** The workbench's address for a folder, with options that name files on the server. */
export function workbenchUrl(url, folder, files = {}) {
  const payload = Object.entries(files).map(([option, path]) => [
    option,
    `vscode-remote://${new URL(url).host}${path}`,
  ]);
  return `${url}/?${new URLSearchParams({ ...(folder && { folder }), payload: JSON.stringify(payload) })}`;
}

export async function launchBrowser() {
  const { chromium } = await import("playwright-core");
  return chromium.launch({ executablePath: await chromiumPath() });
}
