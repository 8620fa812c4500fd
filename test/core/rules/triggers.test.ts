import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { findingsOf, RULES } from "../../../src/core/rules/findings";
import { getRequestFileName } from "../../../src/core/trace/sources";
import { fixture, load } from "../../support/inspect";

const names = readdirSync(fixture("faults"));
const read = (name) => (names.includes(name) ? readFileSync(fixture("faults", name), "utf8") : undefined);
const traces = names.filter((name) => name !== "expected.json" && getRequestFileName(name));

it("runs each rule whose trigger holds, whatever exchanges were checked before", async () => {
  let checked = 0;
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...traces), fc.boolean(), fc.nat(3), async (name, hasRequest, cut) => {
      const lines = read(name).split("\n");
      const request = hasRequest ? read(getRequestFileName(name)) : undefined;
      const { exchanges } = await load(lines.slice(0, lines.length - 2 * cut).join("\n"), { name, request });
      for (const exchange of exchanges) {
        const found = findingsOf(exchange).map(({ rule }) => rule);
        if (found.some(({ id }) => id === "transport/wrong-body")) continue;
        const explained = found.flatMap(({ id, replaces = [] }) => [id, ...replaces]);
        const raised = RULES.filter(({ needs = [] }) => !needs.some((loss) => exchange.hasLost(loss))).filter(
          ({ check }) => [check(exchange) ?? []].flat().some(({ ruleId }) => !ruleId),
        );
        const replaced = raised.flatMap(({ replaces = [] }) => replaces);
        for (const { id } of raised) expect([...explained, ...replaced]).toContain(id);
        checked += raised.length;
      }
    }),
    { numRuns: 500 },
  );
  expect(checked).toBeGreaterThan(200);
});
