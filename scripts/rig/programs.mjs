import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT, run, Unavailable, which } from "./system.mjs";

const CACHE = join(ROOT, ".vscode-test");

/** The tests pin what these builds do, faults included. */
const CONDA_PACKAGES = {
  "code-server": `code-server=${process.env.DELTASCOPE_CODE_SERVER ?? "4.114.0"}`,
  "llama-server": "llama.cpp=9222=cpu*",
  ollama: "ollama=0.24.0=cpu*",
  pytest: "pytest openai",
};

/** Installs a program from conda-forge into the checkout, unless it is there. One on PATH is the last resort. */
export function condaProgram(program) {
  const spec = CONDA_PACKAGES[program];
  const prefix = join(CACHE, spec.replace(/[^\w.]+/g, "-"));
  const installed = () =>
    [join(prefix, "bin", program), join(prefix, "Library", "bin", `${program}.exe`)].find((path) => existsSync(path));
  const conda = which("micromamba", "mamba", "conda");
  if (!installed() && conda)
    run(conda, [
      "create",
      "--yes",
      "--quiet",
      "--prefix",
      prefix,
      "--override-channels",
      "--channel",
      "conda-forge",
      ...spec.split(" "),
    ]);
  const path = installed() ?? which(program);
  if (path) return path;
  throw new Unavailable(
    `${program} is not on PATH, and ${conda ? `conda-forge's ${spec} did not install` : "there is no micromamba to install it with"}.`,
  );
}

export async function chromiumPath() {
  const { chromium } = await import("playwright-core");
  const find = () =>
    which("chromium", "chromium-browser", "google-chrome") ??
    ["/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", chromium.executablePath()].find((path) =>
      existsSync(path),
    );
  // Root, as in a container, can have the distribution's build with the libraries that it needs.
  if (!find() && process.getuid?.() === 0 && which("apt-get"))
    run("apt-get", ["update"]) && run("apt-get", ["install", "--yes", "chromium"]);
  if (!find()) run(process.execPath, [join(ROOT, "node_modules", "playwright-core", "cli.js"), "install", "chromium"]);
  if (find()) return find();
  throw new Unavailable("No Chromium or Chrome is on PATH, and none could be installed.");
}

export const hasScreen = process.platform !== "linux" || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);

/** The user's VS Code, else the one that @vscode/test-electron downloads; undefined where neither can run. */
export async function desktopEditor() {
  if (!hasScreen || process.env.DELTASCOPE_CODE_SERVER) return undefined;
  const launcher = which("code");
  const home = launcher && dirname(dirname(realpathSync(launcher)));
  const own = [
    ...(home ? [join(home, "code"), join(home, "Code.exe")] : []),
    "/Applications/Visual Studio Code.app/Contents/MacOS/Code",
    "/Applications/Visual Studio Code.app/Contents/MacOS/Electron",
  ].find((path) => existsSync(path));
  const { downloadAndUnzipVSCode } = await import("@vscode/test-electron");
  return (
    own ??
    downloadAndUnzipVSCode({ cachePath: CACHE }).catch((error) =>
      console.warn(`VS Code could not be downloaded: ${error.message}`),
    )
  );
}
