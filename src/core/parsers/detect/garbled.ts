/** Output that reads as random tokens, or that was not decoded properly. */

export const GARBLED_CHARACTERS = 1000;
/** Chinese, Japanese and Korean join Latin words and Greek symbols to their own, so those scripts alone prove nothing. */
const TELLING_SCRIPT = /[\u0400-\u06ff\u0900-\u097f\u0e00-\u0e7f]/;
/** Japanese mixes Han and kana, so they count as one script. */
const SCRIPTS = [
  "Latin",
  "Cyrillic",
  "Greek",
  "Arabic",
  "Hebrew",
  "Thai",
  "Devanagari",
  "Hangul",
  "Han Hiragana Katakana",
];
const MIN_SCRIPTS = 3;
const MIN_JOINTS = 3;
/** Dots and question marks in place of words. */
const DOTS = /(?:…[ ?\u00a0\u200b\n]{1,4})+…\.{2}|(?:…\?{1,3}[ \n]{1,3}){3}/;

let scriptRun: RegExp | undefined;

/** A sample of the text from where it is garbled, if it is. */
export function findGarbledText(text: string): string | undefined {
  const joint = TELLING_SCRIPT.test(text) ? findMixedScripts(text) : -1;
  const at = joint < 0 ? text.search(DOTS) : joint;
  return at < 0 ? undefined : text.slice(Math.max(0, at - 20), at + 40);
}

/** The first place where the script changes within a word, if several do so. Otherwise -1. */
function findMixedScripts(text: string): number {
  scriptRun ??= new RegExp(SCRIPTS.map((names) => `([${names.replace(/(\w+) ?/g, "\\p{sc=$1}")}]+)`).join("|"), "gu");
  const scripts = new Set<number>();
  const joints: number[] = [];
  let [end, last] = [-1, 0];
  for (const run of text.matchAll(scriptRun)) {
    const script = run.findLastIndex(Boolean);
    if (run.index === end) {
      joints.push(end);
      scripts.add(script).add(last);
    }
    [end, last] = [run.index + run[0].length, script];
  }
  return joints.length >= MIN_JOINTS && scripts.size >= MIN_SCRIPTS ? (joints[0] ?? -1) : -1;
}

/** A vocabulary's signs for spaces and line breaks, in a text that starts without the real ones. */
const RAW_TOKENS = /^\s?(?:[^\sĠĊ▁|｜]{0,24}[ĠĊ▁]){4}|^[^\n]{0,300}?<0x0A>[^\n]{0,300}?<0x0A>/;
/** What Latin-1 and Windows-1252 make of a continuation byte of UTF-8. */
const CONTINUATION = "[\\x80-\\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]";
const MISREAD = new RegExp(`[à-ï]${CONTINUATION}{2}|[ÃÐÑ]${CONTINUATION}`, "g");
const MIN_MISREAD = 3;
/** An answer about such faults names them. */
const ABOUT_ENCODINGS = /utf-?8|latin-?1|encod|mojibake|charset|1252|8859/i;

export function hasMisreadCharacters(text: string): boolean {
  return (text.match(MISREAD)?.length ?? 0) >= MIN_MISREAD && !ABOUT_ENCODINGS.test(text);
}

/** How a text shows from its start that it was not decoded. One that only speaks of such faults starts normally. */
export function findUndecoded(text: string): "tokens" | "bytes" | undefined {
  if (RAW_TOKENS.test(text) && /[a-z][ĠĊ▁<]/.test(text)) return "tokens";
  const first = text.search(/[^\0-\x7f]/);
  const startsMisread = first >= 0 && first <= 80 && text.slice(first, first + 9).search(MISREAD) >= 0;
  return startsMisread && hasMisreadCharacters(text) ? "bytes" : undefined;
}
