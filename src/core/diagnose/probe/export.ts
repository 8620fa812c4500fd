import { junitXml, type TestCase } from "../../report/junit";
import { codeBlock, inlineCode } from "../../report/markup";
import { rulesOf } from "../faults";
import type { Status } from "./check";
import type { CheckResult, ProbeReport } from "./probe";

const JUNIT_OUTCOMES: Readonly<Record<Status, TestCase["outcome"]>> = {
  pass: "passed",
  fail: "failure",
  unsupported: "skipped",
  inconclusive: "skipped",
};

/** The table holds only our own words. What the server said follows it, fenced. */
export function probeMarkdown({ model, summary, error, checks }: ProbeReport): string {
  const rows = checks.map(({ id, title, status, findings }) => {
    const rules = rulesOf(findings).map(inlineCode).join(", ");
    return `| ${inlineCode(id)} | ${title} | ${status === "fail" ? "**fail**" : status} | ${rules} |`;
  });
  const details = checks
    .filter(({ status, exchange }) => status !== "pass" && exchange !== undefined)
    .flatMap((check) => [`### ${inlineCode(check.id)}: ${check.status}`, codeBlock(detailsOf(check))]);
  return [
    `## Probe of ${inlineCode(model)}`,
    summary,
    ...(error === undefined ? [] : [codeBlock(error)]),
    ["| Check | Request | Result | Findings |", "| --- | --- | --- | --- |", ...rows].join("\n"),
    ...details,
  ].join("\n\n");
}

export function probeJunit({ model, error, checks }: ProbeReport): string {
  const cases = checks.map(
    (check): TestCase => ({
      name: check.id,
      outcome: JUNIT_OUTCOMES[check.status],
      message: `${check.status}: ${check.explanation}`,
      details: detailsOf(check),
    }),
  );
  if (error !== undefined) cases.push({ name: "probe", outcome: "error", message: error });
  return junitXml([{ name: `probe ${model}`, cases }]);
}

function detailsOf({ explanation, findings }: CheckResult): string {
  const lines = findings.map(
    ({ severity, rule, event, message }) => `${severity} ${rule} at event ${event}: ${message}`,
  );
  return [...(findings.some(({ message }) => message === explanation) ? [] : [explanation]), ...lines].join("\n");
}
