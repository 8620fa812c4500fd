import { memoizeLatest } from "../../util/memo";
import { toLiteralPattern } from "../../util/words";

const LABEL_CHARACTERS = 200;
const SERVICE = /^[\w.-]+ +\|/;
/** A number counts as one unit, since times and counters change from line to line. */
const UNIT = /\d+|[A-Za-z]+|./gs;

/** Takes from a later line of a block what its first line also began with: a log's prefix, or a quote's mark. */
export function stripPrefix(text: string, prefix: string): string {
  if (prefix === "") return text;
  const units = text.slice(0, 2 * prefix.length).match(UNIT) ?? [];
  let shared = 0;
  let end = 0;
  for (const [index, wanted] of (prefix.match(UNIT) ?? []).entries()) {
    const unit = units[index];
    if (unit === undefined || (unit !== wanted && !(isNumber(unit) && isNumber(wanted)))) break;
    shared += unit.length;
    if (unit === " " || unit === "\t" || shared === text.length) end = shared;
  }
  return text.slice(text.startsWith(prefix) ? prefix.length : end);
}

function isNumber(unit: string): boolean {
  return unit[0] !== undefined && unit[0] >= "0" && unit[0] <= "9";
}

/** The words of a prefix, less those with digits in them, which vary. */
export const logLabelOf: (prefix: string) => string = memoizeLatest((prefix) =>
  (prefix.slice(-LABEL_CHARACTERS).match(/\b[A-Za-z_]+\b(?![-\w]*\d)/g) ?? []).join(" "),
);

/** Matches this prefix with any times and ids, where JSON follows. An error is left out, since its status may be in the prefix. */
export function compilePrefix(prefix: string): RegExp {
  const parts = prefix.split(/([A-Za-z]*\d[A-Za-z\d]*)/);
  const pattern = parts.map((part, at) => (at % 2 === 0 ? toLiteralPattern(part) : "[A-Za-z]*\\d[A-Za-z\\d]*"));
  return new RegExp(`${pattern.join("")}(?=\\{"(?!error"|detail"|\\w+": ?"error"))`, "y");
}

/** Docker Compose mixes the lines of its services, each behind its name. */
export function isFromAnotherService(text: string, prefix: string): boolean {
  const service = SERVICE.exec(prefix)?.[0];
  return service !== undefined && SERVICE.test(text) && !text.startsWith(service);
}
