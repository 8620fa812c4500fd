import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, transform } from "esbuild";
import { buildPage } from "./build-page.mjs";
import { buildTypes } from "./build-types.mjs";
import { subsetIcons } from "./icons.mjs";
import { inputsOf, noticesFor } from "./notices.mjs";
import { ROOT } from "./rig/system.mjs";

/**
 * In Node.js 20 an object that starts with a spread gets a new hidden class each time. js-yaml makes its parser's state
 * in that way, and is then twice as slow on a cassette's many entries.
 */
const lowerYamlSpread = {
  name: "lower-yaml-spread",
  setup({ onLoad }) {
    onLoad({ filter: /js-yaml\.mjs$/ }, async ({ path }) => ({
      contents: (await transform(readFileSync(path), { supported: { "object-rest-spread": false } })).code,
    }));
  },
};

/** Writes the error catalogue as rows. Its sources and ids are for its editors, so a number serves as an id. */
const shrinkCatalogue = {
  name: "shrink-catalogue",
  setup({ onLoad }) {
    onLoad({ filter: /catalogue\.json$/ }, ({ path }) => {
      const rows = JSON.parse(readFileSync(path)).map(({ id, source, emitter, match, cause, culprit, fix, ...rest }) =>
        [emitter, match, cause, culprit, fix].concat(Object.keys(rest).length > 0 ? rest : []),
      );
      const toEntry = ([emitter, match, cause, culprit, fix, rest], at) => ({
        id: `#${at}`,
        emitter,
        match,
        cause,
        culprit,
        fix,
        ...rest,
      });
      return { contents: `module.exports = ${JSON.stringify(rows)}.map(${toEntry});`, loader: "js" };
    });
  },
};

const shared = {
  plugins: [lowerYamlSpread, shrinkCatalogue, subsetIcons],
  absWorkingDir: ROOT,
  bundle: true,
  minify: true,
  metafile: true,
  logLevel: "warning",
};
// Some libraries' CommonJS builds hide their requires from a bundler.
const forNode = { ...shared, platform: "node", target: "node20", mainFields: ["module", "main"] };

const REQUIRE =
  'import { createRequire as requireFor } from "node:module";\nconst require = requireFor(import.meta.url);';

buildTypes();
rmSync(join(ROOT, "dist", "cli"), { recursive: true, force: true });
const results = await Promise.all([
  buildPage(shared),
  build({
    ...forNode,
    entryPoints: ["src/cli/launch.ts"],
    outfile: "dist/cli.js",
    format: "esm",
    banner: { js: "#!/usr/bin/env node" },
  }),
  // The launcher runs this as a plain script, which has neither `import()` nor `import.meta`.
  build({
    ...forNode,
    entryPoints: ["src/cli/main.ts"],
    outfile: "dist/cli/main.cjs",
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "entryUrl" },
  }),
  build({
    ...forNode,
    entryPoints: ["src/library/index.ts"],
    outfile: "dist/library.js",
    format: "esm",
    banner: { js: REQUIRE },
  }),
  build({ ...forNode, entryPoints: ["src/extension/main.ts"], outfile: "dist/extension.cjs", external: ["vscode"] }),
  // The client libraries, which a child process loads on demand. Their errors are shown by name.
  build({
    ...forNode,
    entryPoints: ["src/node/clients/child.ts"],
    outfile: "dist/clients.cjs",
    keepNames: true,
  }),
  build({
    ...shared,
    entryPoints: [
      { in: "src/webview/main.tsx", out: "panel" },
      { in: "media/styles/panel.css", out: "panel" },
    ],
    outdir: "dist",
    target: "chrome120",
    loader: { ".ttf": "file" },
    assetNames: "[name]",
  }),
]);

writeFileSync(join(ROOT, "dist", "THIRD-PARTY-NOTICES.txt"), noticesFor(inputsOf(results)));
