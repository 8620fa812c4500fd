import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import subsetFont from "subset-font";
import { ROOT } from "./rig/system.mjs";

const ICON_RULE = /^\.codicon-([\w-]+):before \{ content: "\\(\w+)" \}\n?/gm;
/** The core gives a finding's severity, which is also the name of its icon. */
const SEVERITIES = ["error", "warning", "info"];

/** The names in the panel's source that may be those of icons. A name must stand there whole. */
function findNames() {
  const files = ["webview", "browser"].flatMap((folder) =>
    readdirSync(join(ROOT, "src", folder), { recursive: true }).map((name) => join(ROOT, "src", folder, name)),
  );
  const source = files.flatMap((file) => (/\.tsx?$/.test(file) ? readFileSync(file, "utf8") : [])).join("\n");
  return new Set([...SEVERITIES, ...source.match(/(?<="|codicon-)[\w-]+/g)]);
}

/** Leaves the icons that the panel does not use out of the style sheet and the font. They are 7% of the package. */
export const subsetIcons = {
  name: "subset-icons",
  setup({ onLoad }) {
    const readStyles = (fontOrStyles) => {
      const names = findNames();
      const all = readFileSync(fontOrStyles.replace(/\.ttf$/, ".css"), "utf8");
      return all.replace(ICON_RULE, (rule, name) => (names.has(name) ? rule : ""));
    };
    onLoad({ filter: /codicon\.css$/ }, ({ path }) => ({ contents: readStyles(path), loader: "css" }));
    onLoad({ filter: /codicon\.ttf$/ }, async ({ path }) => {
      const codes = Array.from(readStyles(path).matchAll(ICON_RULE), ([, , code]) => Number.parseInt(code, 16));
      return { contents: await subsetFont(readFileSync(path), String.fromCodePoint(...codes)), loader: "default" };
    });
  },
};
