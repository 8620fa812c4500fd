import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { faultsOf, fixture, inspectFile } from "../../support/inspect";

const cases = Object.entries(JSON.parse(readFileSync(fixture("faults", "expected.json"), "utf8")));

describe.each(cases)("%s", (name, { find, toolCalls }) => {
  it("raises exactly its findings, however it is cut", async () => {
    const { exchanges } = await inspectFile(fixture("faults", name));
    expect(exchanges).toHaveLength(1);
    const listedInfos = exchanges[0].findings.filter(
      ({ rule, severity }) => severity === "info" && find.includes(rule),
    );
    expect([...new Set([...faultsOf(exchanges[0]), ...listedInfos.map(({ rule }) => rule)])].sort()).toEqual(
      find.toSorted(),
    );
    expect((await inspectFile(fixture("faults", name), { sizes: [1, 7, 3] })).exchanges).toEqual(exchanges);
  });

  if (toolCalls) {
    it("shows the calls that the model meant", async () => {
      const [{ recovered, choices }] = (await inspectFile(fixture("faults", name))).exchanges;
      const meant = (recovered[0] ?? choices[0]).toolCalls;
      expect(meant.map((call) => ({ name: call.name, arguments: JSON.parse(call.arguments) }))).toEqual(toolCalls);
    });
  }
});
