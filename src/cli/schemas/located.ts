import { isAbsolute, relative, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { LocatedFinding } from "../../core/report/schemas";
import type { ToolsFile } from "../../core/schema/file";
import type { SchemaTarget } from "../../core/schema/targets";
import { Column } from "../../core/util/column";

export function locateFindings(tools: ToolsFile, target: SchemaTarget): LocatedFinding[] {
  const lineStarts = new Column(Uint32Array);
  lineStarts.push(0);
  for (const { index, 0: lineBreak } of tools.text.matchAll(/\r\n?|\n/g)) lineStarts.push(index + lineBreak.length);
  return tools.findings(target).map((finding) => {
    const line = lineStarts.countUpTo(finding.start);
    return { ...finding, line, column: finding.start - lineStarts.get(line - 1) + 1 };
  });
}

/** Relative below the current folder, as code scanning needs it. Undefined for standard input. */
export function uriOf(file: string): string | undefined {
  if (file === "-") return undefined;
  const steps = relative(".", file).split(sep);
  return steps[0] === ".." || isAbsolute(steps.join(sep))
    ? pathToFileURL(resolve(file)).href
    : steps.map(encodeURIComponent).join("/");
}
