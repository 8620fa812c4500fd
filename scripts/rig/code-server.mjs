import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { chromiumPath, condaProgram } from "./programs.mjs";
import { freePort, run, startServer, Unavailable } from "./system.mjs";

const SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
};

/**
 * The real workbench and extension host, served to a browser. The profile is temporary unless `keptIn` names its folder.
 * The browser stores secrets and state by origin, so a kept profile also keeps its port.
 */
export async function startCodeServer({ vsix, trustsAll = true, keptIn, settings: extraSettings, env: extraEnv } = {}) {
  const program = condaProgram("code-server");
  // It needs the Node.js installed beside it: on Node.js 20 it starts and then hangs.
  const env = { PATH: dirname(program) + delimiter + process.env.PATH, EXTENSIONS_GALLERY: "{}", ...extraEnv };
  const home = keptIn ?? mkdtempSync(join(tmpdir(), "deltascope-editor-"));
  const [settings, portFile] = [join(home, "User", "settings.json"), join(home, "port")];
  mkdirSync(dirname(settings), { recursive: true, mode: 0o700 });
  if (!existsSync(settings)) writeFileSync(settings, JSON.stringify({ ...SETTINGS, ...extraSettings }));
  if (!existsSync(portFile)) writeFileSync(portFile, `${await freePort()}`);
  const port = Number(readFileSync(portFile, "utf8"));
  await freePort(port).catch(() => {
    throw new Unavailable(
      `Port ${port} is in use, perhaps by an editor that is still running. Your keys are stored for that port.`,
    );
  });
  const profile = [
    `--config=${join(home, "config.yaml")}`,
    `--user-data-dir=${home}`,
    `--extensions-dir=${join(home, "extensions")}`,
  ];
  if (
    vsix &&
    !run(program, [...profile, "--install-extension", vsix, "--force"], {
      env: { ...process.env, ...env },
      stdio: ["ignore", "ignore", "inherit"],
    })
  ) {
    throw new Error(`${vsix} did not install.`);
  }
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
      if (!keptIn) rmSync(home, { recursive: true, force: true, maxRetries: 10 });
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
