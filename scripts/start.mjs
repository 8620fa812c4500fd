// Installs, builds, and opens an editor with the extension on a sample.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { startCodeServer, workbenchUrl } from "./rig/code-server.mjs";
import { desktopEditor, hasScreen } from "./rig/programs.mjs";
import { installPackages, npm, ROOT, Unavailable } from "./rig/system.mjs";

const samples = join(ROOT, "media", "samples");
const opener = join(ROOT, "scripts", "opener");
const extensions = [ROOT, opener].map((path) => `--extensionDevelopmentPath=${path}`);

function launch(program, args) {
  // A terminal inside VS Code may set this, and it would start the editor as plain Node.js.
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined };
  spawn(program, args, { detached: true, stdio: "ignore", env })
    .on("error", (error) => console.warn(error.message))
    .unref();
}

async function startInBrowser() {
  if (!npm("run", "package")) process.exit(1);
  const server = await startCodeServer({ vsix: join(ROOT, "deltascope.vsix"), keptIn: join(ROOT, ".editor-profile") });
  const url = workbenchUrl(server.url, samples, { extensionDevelopmentPath: opener });
  console.log(
    `\nDeltascope is running in code-server. Open this address, and press Ctrl+C here to stop:\n\n  ${url}\n`,
  );
  if (hasScreen) launch(process.platform === "darwin" ? "open" : "xdg-open", [url]);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => server.stop());
}

installPackages();
try {
  const editor = await desktopEditor();
  if (!editor) await startInBrowser();
  else if (npm("run", "build")) launch(editor, [...extensions, "--new-window", samples]);
  else process.exitCode = 1;
} catch (error) {
  if (!(error instanceof Unavailable)) throw error;
  console.error(`No editor could be started. ${error.message}`);
  process.exitCode = 1;
}
