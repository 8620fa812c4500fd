// npm runs this after installing, before packing, and in its clone of a git URL.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { npm, ROOT } from "./rig/system.mjs";

// For a global install, npm does not fetch the packages that build it.
if (!existsSync(join(ROOT, "node_modules", "esbuild"))) {
  if (ROOT.includes("git-clone") && process.env.npm_config_install_links !== "true") {
    console.error("Add --install-links: without it, npm links the command to a clone that it then deletes.");
    process.exit(1);
  }
  if (!npm("ci", "--include=dev", "--ignore-scripts", "--global=false", "--prefix=.")) process.exit(1);
}
await import("./build.mjs");
