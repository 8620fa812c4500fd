import type { Excerpt, Row } from "../core/diagnose/compare/rows";
import { quoted } from "../core/util/words";
import { labelled } from "./human-report";
import type { Style } from "./terminal";

const STYLES: Readonly<Record<Row["status"], Style>> = {
  same: "green",
  equivalent: "green",
  different: "red",
  unknown: "gray",
};

/** One line for a part that two sides share, and one more for each side where they part. */
export function rowLines(rows: readonly Row[], nameA: string, nameB: string): string[] {
  return rows.map(({ status, label, a, b }) => {
    const sides = status === "same" || status === "equivalent" ? [] : [sideLine(nameA, a), sideLine(nameB, b)];
    const heading = sides.length > 0 ? label : `${label}: ${quoted(a.text)}`;
    return labelled(STYLES[status], status, [heading, ...sides].join("\n"));
  });
}

function sideLine(name: string, { before, text, event }: Excerpt): string {
  const place = event === undefined ? "" : `, event ${event}`;
  return `${name}${place}: ${before && `${quoted(before)} then `}${text === "" ? "nothing" : quoted(text)}`;
}
