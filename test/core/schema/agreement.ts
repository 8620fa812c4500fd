import { expect } from "vitest";
import { generateSchemas } from "./generator";
import { chat } from "./support";

export const SCHEMA_COUNT = Number(process.env.DELTASCOPE_SCHEMAS ?? 200);
export const SEED = Number(process.env.DELTASCOPE_SEED ?? 1);

/** Compares our verdict on generated tools with a judge's, prints the result, and demands 99%. */
export async function expectAgreement(name, verdictOf, judge, share = 1) {
  const tools = generateSchemas(SCHEMA_COUNT * share, SEED).map(({ schema }) => chat(schema));
  const kinds = {};
  const differing = [];
  for (const tool of tools) {
    const [ours, theirs] = [verdictOf(tool), await judge(tool)];
    const [kind] = theirs.split(":");
    kinds[kind] = (kinds[kind] ?? 0) + 1;
    if (ours !== theirs)
      differing.push(`We say ${ours}. It says ${theirs}. ${JSON.stringify(tool.function.parameters)}`);
  }
  const shortest = differing.sort((a, b) => a.length - b.length).slice(0, 5);
  console.log(
    [
      `${name} agrees on ${tools.length - differing.length} of ${tools.length}: ${JSON.stringify(kinds)}`,
      ...shortest,
    ].join("\n"),
  );
  expect(Object.keys(kinds).length).toBeGreaterThan(1);
  expect(differing.length / tools.length).toBeLessThanOrEqual(0.01);
}
