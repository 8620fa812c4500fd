import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { fixture } from "../support/inspect";
import { start } from "./running";

/** Model-written inputs after faults met in the field. `check` says what is right, for the first exchange unless it names another. */
const cases = readFileSync(fixture("field", "expected.jsonl"), "utf8")
  .trimEnd()
  .split("\n")
  .map((line) => JSON.parse(line));

const faults = ({ findings }) => findings.filter(({ severity }) => severity !== "info");
const culprits = (exchange) => faults(exchange).map(({ culprit }) => culprit);
const rules = ({ findings }) => findings.map(({ rule }) => rule);
const calls = ({ toolCalls }) => toolCalls.map(({ name, arguments: text }) => ({ name, arguments: JSON.parse(text) }));

const CHECKS = {
  exit: (wanted, { status }) => expect(status).toBe(wanted),
  exchange: () => {},
  exchanges: (wanted, { report }) => expect(report.exchanges).toHaveLength(wanted),
  content: (wanted, { exchange }) => expect(exchange.choices[0].content).toBe(wanted),
  reasoning: (wanted, { exchange }) => expect(exchange.choices[0].reasoning).toBe(wanted),
  finishReason: (wanted, { exchange }) => expect(exchange.choices[0].finishReason).toBe(wanted),
  toolCalls: (wanted, { exchange, report }) => expect(calls(exchange?.choices[0] ?? report)).toEqual(wanted),
  rules: (wanted, { exchange }) => expect(rules(exchange)).toEqual(expect.arrayContaining(wanted)),
  noRules: (wanted, { exchange }) => expect(rules(exchange).filter((rule) => wanted.includes(rule))).toEqual([]),
  clean: (_, { exchange }) => expect(faults(exchange)).toEqual([]),
  noticed: (_, { exchange }) => expect(exchange.findings).not.toEqual([]),
  present: (wanted, { stdout }) => expect(wanted.filter((text) => !stdout.includes(text))).toEqual([]),
  culprit: (wanted, { exchange }) => expect(culprits(exchange)).toContain(wanted),
  notCulprit: (wanted, { exchange }) => expect(culprits(exchange)).not.toContain(wanted),
  notExpected: (wanted, { exchange }) => expect(exchange.verdicts[0].expected).not.toBe(wanted),
  refusedWith: (wanted, { report }) => expect(report.error).toContain(wanted),
  lookAt: (wanted, { report }) => expect(report.lookAt).toBe(wanted),
  turns: (wanted, { report }) => expect(report.exchanges.map(({ turn }) => turn)).toEqual(wanted),
  ruleIn: (wanted, { report }) => expect(report.exchanges.flatMap(rules)).toContain(wanted),
  ruleAt: (wanted, { report }) => {
    for (const [rule, numbers] of Object.entries(wanted))
      expect(report.exchanges.flatMap((each, at) => (rules(each).includes(rule) ? at + 1 : []))).toEqual(numbers);
  },
  parsers: (wanted, { report }) => {
    for (const [kind, start] of Object.entries(wanted)) expect(report.parsers[kind]).toMatch(new RegExp(`^${start}`));
  },
  absentFromReasoning: (wanted, { report }) => expect(report.reasoning).not.toContain(wanted),
  errorsOn: (wanted, { report }) =>
    expect(report.findings.filter(({ severity }) => severity === "error").map(({ tool }) => tool)).toEqual(
      expect.arrayContaining(wanted),
    ),
  flagged: (_, { exchange }) => expect(faults(exchange)).not.toEqual([]),
};

it.each(cases)("$file: $expect", async ({ file, command, args, check }) => {
  const { status, stdout } = await start([command, fixture("field", file), ...args, "--json"]).ended;
  const report = JSON.parse(stdout);
  const result = {
    status,
    stdout,
    report,
    exchange: command === "schema" ? report : report.exchanges?.[check.exchange ?? 0],
  };
  for (const [name, wanted] of Object.entries(check)) CHECKS[name](wanted, result);
});
