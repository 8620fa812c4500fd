import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./rig/system.mjs";

/** The licences of the packages that some bundled files belong to. */
export function noticesFor(inputs) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  const notices = [...folders].map((folder) => {
    const read = (name) => readFileSync(join(ROOT, folder, name), "utf8").trim();
    const { name, version, license, author } = JSON.parse(read("package.json"));
    const texts = readdirSync(join(ROOT, folder))
      .filter((file) => /^(licen[cs]e|notice)/i.test(file))
      .map(read);
    const credit = author && `By ${author.name ?? author}`;
    const change = name === "@vscode/codicons" && "The icons that are not used were removed.";
    return [`${name} ${version} (${license})`, credit, change, ...texts].filter(Boolean).join("\n\n");
  });
  return `${["Deltascope includes the following software.", ...new Set(notices.sort())].join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}

/** The files that went into some of esbuild's bundles. */
export function inputsOf(results) {
  return results.flatMap(({ metafile }) =>
    Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs)),
  );
}
