import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { ROOT } from "./rig/system.mjs";

/** The public types import nothing else, so their declarations can be written without the rest of the source. */
const PUBLIC = ["library/index.ts", "library/options.ts", "library/fetch.ts", "core/public-types.ts"];

export function buildTypes() {
  const options =
    "--ignoreConfig --noCheck --noResolve --declaration --emitDeclarationOnly --module preserve --rootDir src --outDir dist/types";
  const compiler = join(ROOT, "node_modules", "typescript", "bin", "tsc");
  execFileSync(process.execPath, [compiler, ...options.split(" "), ...PUBLIC.map((file) => `src/${file}`)], {
    cwd: ROOT,
    stdio: "inherit",
  });
}
