import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { inputsOf, noticesFor } from "./notices.mjs";
import { ROOT } from "./rig/system.mjs";

/** Writes the HTML page with no trace in it: the panel, the core and the styles, all inline. */
export async function buildPage(options) {
  const result = await build({
    ...options,
    entryPoints: [
      { in: "src/browser/main.tsx", out: "page" },
      { in: "media/styles/page.css", out: "page" },
    ],
    outdir: "dist",
    write: false,
    target: ["chrome123", "firefox120", "safari17.5"],
    loader: { ".ttf": "dataurl" },
  });
  const [code, style] = [".js", ".css"].map(
    (ending) => result.outputFiles.find(({ path }) => path.endsWith(ending)).text,
  );
  // esbuild escapes a closing script tag, but not the start of a comment, which changes how HTML reads a script.
  const script = code.replaceAll("<!--", "\\x3c!--");
  const hash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const notices = noticesFor(inputsOf([result])).replaceAll("<", "&lt;");
  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}; font-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Deltascope</title>
<style>${style}</style>
<template id="licences">${notices}</template>
</head>
<body>
<noscript>This page needs JavaScript. It runs only in your browser, and sends nothing anywhere.</noscript>
<script>${script}</script>
<script type="application/gzip" id="trace"></script>
</body>
</html>
`;
  writeFileSync(join(ROOT, "dist", "deltascope.html"), html);
  return result;
}
