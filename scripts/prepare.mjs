// npm runs this after installing, before packing, and in its clone of a git URL.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { npm, ROOT } from "./rig/system.mjs";

// For `npm install --global GIT_URL`, npm leaves the clone without the packages that build it.
const hasPackages = existsSync(join(ROOT, "node_modules", "esbuild"));
if (!hasPackages && !npm("ci", "--include=dev", "--ignore-scripts", "--global=false", "--prefix=.")) process.exit(1);
await import("./build.mjs");
