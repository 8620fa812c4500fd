import { compilePattern, type PatternMatcher } from "../matcher";

const ESCAPE = /\\(?:[pPu]\{[^}]*\}|k<[^>]*>|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)/su;
const CLASS = /\[(?:\\.|[^\]\\])*\]/su;
const GROUP_OPENER = /\(\?(?:<?[=!]|:|<[^>]*>)/u;
const QUANTIFIER = /(?:[*+?]|\{\d+,?\d*\})\??/u;
const TOKEN = new RegExp([ESCAPE, CLASS, GROUP_OPENER, QUANTIFIER, /./].map(({ source }) => source).join("|"), "gsu");
const CLASS_MEMBER = new RegExp(`${ESCAPE.source}|.`, "gsu");
const WHOLE_QUANTIFIER = new RegExp(`^${QUANTIFIER.source}$`, "u");

const ASCII = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));
const SAMPLE_CHARACTERS = [..."aA0 ", ...ASCII, ..."éЖ中"];
const SPELLED_OUT: Readonly<Record<string, string>> = { d: "0-9", w: "A-Za-z0-9_" };
const PUMPS = 64;
const MAX_PROBES = 200;
const MAX_SAMPLE_LENGTH = 1000;

const tokensOf = (pattern: string): string[] => pattern.match(TOKEN) ?? [];
const isClass = (token: string): boolean => token.startsWith("[");
const membersOf = (token: string): string[] => token.slice(1, -1).match(CLASS_MEMBER) ?? [];

/** The parts of a regular expression that some engines lack. */
export type RegexFeature =
  | "a Unicode property"
  | "lookahead"
  | "lookbehind"
  | "a backreference"
  | "a word boundary"
  | "a digit or word class"
  | "a white space class"
  | "an escaped sign in a class";

const ANYWHERE: [RegexFeature, RegExp][] = [
  ["a Unicode property", /^\\[pP]\{/],
  ["a digit or word class", /^\\[dwDW]/],
  ["a white space class", /^\\[sS]/],
];
const OUTSIDE_CLASSES: [RegexFeature, RegExp][] = [
  ...ANYWHERE,
  ["lookahead", /^\(\?[=!]/],
  ["lookbehind", /^\(\?<[=!]/],
  ["a backreference", /^\\(?:[1-9]|k<)/],
  ["a word boundary", /^\\[bB]/],
];
const INSIDE_CLASSES: [RegexFeature, RegExp][] = [...ANYWHERE, ["an escaped sign in a class", /^\\[^\w\\[\]"]/]];

/** Each feature that a valid pattern uses, with its first spelling. */
export function featuresOf(pattern: string): Map<RegexFeature, string> {
  const features = new Map<RegexFeature, string>();
  for (const token of tokensOf(pattern)) {
    if (token.length === 1) continue;
    for (const part of isClass(token) ? membersOf(token) : [token]) {
      const [feature] = (isClass(token) ? INSIDE_CLASSES : OUTSIDE_CLASSES).find(([, sign]) => sign.test(part)) ?? [];
      if (feature && !features.has(feature)) features.set(feature, part);
    }
  }
  return features;
}

export function isAnchored(pattern: string): boolean {
  const tokens = tokensOf(pattern);
  return tokens[0] === "^" && tokens.at(-1) === "$";
}

/** The same pattern with `\d` and `\w` spelled out and needless escapes in classes dropped, as far as that can be done. */
export function withPlainClasses(pattern: string): string {
  const plain = (token: string): string => {
    if (isClass(token)) return plainClass(token);
    const letter = /^\\[dw]$/i.test(token) ? token.slice(1) : undefined;
    return letter ? `[${letter < "a" ? "^" : ""}${SPELLED_OUT[letter.toLowerCase()]}]` : token;
  };
  return tokensOf(pattern).map(plain).join("");
}

function plainClass(token: string): string {
  const members = membersOf(token);
  const isShorthand = (member = ""): boolean => /^\\[dw]$/.test(member);
  // A hyphen that is no range must go last, where it cannot become one.
  const isLoneHyphen = (member: string, at: number): boolean =>
    member === "\\-" || (member === "-" && (isShorthand(members[at - 1]) || isShorthand(members[at + 1])));
  const body = members
    .filter((member, at) => !isLoneHyphen(member, at))
    .map((member) => (isShorthand(member) ? SPELLED_OUT[member.slice(1)] : member.replace(/^\\([^\w\\[\]])$/, "$1")));
  const plain = `[${body.join("")}${members.some(isLoneHyphen) ? "-" : ""}]`;
  return plain === token || matchedBy(plain, ASCII).join("") === matchedBy(token, ASCII).join("") ? plain : token;
}

function matchedBy(atom: string, characters: readonly string[]): string[] {
  const regex = compilePattern(`^${atom}$`);
  return regex instanceof RegExp ? characters.filter((character) => regex.test(character)) : [];
}

/** Whether a short text makes a valid pattern backtrack without end. Undefined if there is no time left to try. */
export function backtracksBadly(pattern: string, matcher: PatternMatcher): boolean | undefined {
  if (!/\)[*+{]/.test(pattern)) return false;
  for (const text of [...nearMisses(pattern)].slice(0, MAX_PROBES)) {
    if (matcher.exhausted) return undefined;
    if (matcher.test(pattern, text) === undefined) return true;
  }
  return false;
}

/** Texts that reach a repeated group, go round it many times, and then fail. */
function nearMisses(pattern: string): Set<string> {
  const texts = new Set<string>();
  const groups: { before: string; pumps: string[] }[] = [];
  let sample = "";
  /** What a quantifier here would repeat. */
  let last = { before: "", pumps: [] as string[] };
  for (const token of tokensOf(pattern)) {
    if (texts.size >= MAX_PROBES || sample.length > MAX_SAMPLE_LENGTH) break;
    const group = groups.at(-1);
    if (token.startsWith("(")) groups.push({ before: sample, pumps: [] });
    else if (token === "|" || token === ")") {
      group?.pumps.push(sample.slice(group.before.length));
      if (token === "|") sample = group?.before ?? "";
      else last = groups.pop() ?? last;
    } else if (WHOLE_QUANTIFIER.test(token)) {
      const repeated = sample.slice(last.before.length);
      if (!token.startsWith("?")) for (const pump of last.pumps) texts.add(`${last.before}${pump.repeat(PUMPS)}\0\n\0`);
      group?.pumps.push(repeated);
      const least = token.startsWith("+") ? 1 : Number(/\d+/.exec(token) ?? 0);
      sample = last.before + repeated.repeat(Math.min(least, PUMPS));
    } else {
      last = { before: sample, pumps: [] };
      sample += /^[^.^$]$/u.test(token) ? token : (matchedBy(token, SAMPLE_CHARACTERS)[0] ?? "");
    }
  }
  return texts;
}
