import { describeNoFindings, describeOccurrences, describeTotals, formatRunTable } from "../../core/report/run";
import type { Run } from "../../core/store/run";
import { formatLabelled, paint, SEVERITY_STYLES } from "../terminal";

/** The head of a report on several exchanges: totals, one row for each turn, and the findings by rule. */
export function* formatRunSummary(title: string, run: Run, omitsPrompt?: boolean): Generator<string> {
  const { tally, order, totals } = run;
  const findings = tally.rows.map((row) => {
    const text = `${row.rule}: ${row.summary}\nin ${describeOccurrences(row, tally.total)}`;
    return formatLabelled(SEVERITY_STYLES[row.severity], row.severity, text);
  });
  const nothing = paint(totals.unchecked > 0 ? "yellow" : "green", `  ${describeNoFindings(totals)}`);
  yield `${paint("bold", title)}  ${paint("gray", describeTotals(totals).join(" · "))}\n`;
  yield `${findings.join("\n") || nothing}\n`;
  const table = formatRunTable(run, order, omitsPrompt);
  yield paint("gray", `  ${table.next().value}`);
  for (const id of order) {
    const line = `  ${table.next().value}`;
    const { severity = "info" } = run.findingsOf(id).find(({ isCommon }) => !isCommon) ?? {};
    yield severity === "info" ? line : paint(SEVERITY_STYLES[severity], line);
  }
  yield "";
}
