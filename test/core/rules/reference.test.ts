import { join } from "node:path";
import { expect, it } from "vitest";
import { RULES } from "../../../src/core/rules/findings";
import { CULPRIT_WORDS } from "../../../src/core/rules/rule";

function reference() {
  const families = Object.entries(
    RULES.reduce(
      (groups, rule) =>
        Object.assign(groups, { [rule.id.split("/")[0]]: [...(groups[rule.id.split("/")[0]] ?? []), rule] }),
      {},
    ),
  );
  const sections = families.flatMap(([family, rules]) => [
    `## ${family}`,
    [
      "| Rule | Severity | Problem | Effect | Usual cause | What to do |",
      "| --- | --- | --- | --- | --- | --- |",
      ...rules.map(({ id, severity, summary, breaks, culprit, advice }) => {
        const cause = culprit === "unknown" ? "cannot tell" : CULPRIT_WORDS[culprit].replace("likely ", "");
        return `| \`${id}\` | ${severity} | ${summary}. | ${breaks} | ${cause} | ${advice} |`;
      }),
    ].join("\n"),
  ]);
  const introduction =
    "[Findings](findings.md) explains how rules are applied, when a severity changes, and how to mute a rule.";
  return `${["# Stream rules", "<!-- Generated from src/core/rules by: npm run test:unit -- reference --update -->", introduction, ...sections].join("\n\n")}\n`;
}

it("gives each rule an id of its own, and replaces only rules that exist", () => {
  const ids = RULES.map(({ id }) => id);
  expect(new Set(ids).size).toBe(ids.length);
  expect(ids).toEqual(expect.arrayContaining(RULES.flatMap(({ replaces = [] }) => replaces)));
});

it("keeps the rule reference up to date", async () => {
  await expect(reference()).toMatchFileSnapshot(join(import.meta.dirname, "../../../docs/rules.md"));
});
