import type { Exchange } from "../exchange/model";
import type { DeltaTrack } from "../exchange/track";
import { type Formats, listLeakMarkers } from "../parsers";
import { memoize } from "../util/memo";
import { toLiteralPattern } from "../util/words";

/** Special tokens of chat templates. Tool call and reasoning markers come from the format descriptions. */
const TEMPLATE_TOKENS = [
  ...["im_start", "im_end", "endoftext", "eot_id", "eom_id", "EOT", "start_header_id", "end_header_id"].map(
    (name) => `<|${name}|>`,
  ),
  ...["start", "end", "channel", "message", "return", "user", "assistant"].map((name) => `<|${name}|>`),
  "<start_of_turn>",
  "<end_of_turn>",
  "<｜end▁of▁sentence｜>",
];
/** No format uses these tags, but prompts often tell models to write them. */
const TAUGHT_THINK_TAGS = { open: "<thinking>", close: "</thinking>" };

const PAYLOAD = String.raw`(?=\s{0,100}(?:[{[<]|[\w.-]{1,128}[{[(<:\r\n]))`;
const FENCE = "`{3,}|~(?<=(?:^|\\n)[ \\t]{0,8}~)~{2,}";
const INLINE_CODE = "``[^\\n]{1,1000}?``|`(?:[^`\\n]|\\n(?!\\n)){1,1000}`";
/** No match is longer than this, so new text cannot change a match this far from the end. */
const LONGEST_MATCH = 1100;
const EDGE_CHARACTERS = 256;

export interface Hit {
  start: number;
  end: number;
  text: string;
}

/** The markup in a text, outside code. */
export interface Markup {
  /** The first call opener that has a payload. */
  call?: Hit;
  /** A call closer at the very end. */
  finalCloser?: Hit;
  /** An opening reasoning tag at the very start, or else the first closing one. */
  think?: Hit;
  /** The first of each template token. */
  tokens: Hit[];
}

interface Progress extends Markup {
  offset: number;
  /** The code fence that is open at `offset`. */
  fence: string;
}

interface Patterns {
  anywhere: RegExp;
  thinkOpener: RegExp;
  finalCloser: RegExp;
}

const NO_FORMATS: Formats = {};
const patternsFor = memoize(() => [], compile);
const progressIn = memoize(
  (_: DeltaTrack, patterns: Patterns) => [patterns],
  (): Progress => ({ offset: 0, fence: "", tokens: [] }),
);

/** Scans the text that was added to a track since the last call. */
export const markupIn: (track: DeltaTrack, exchange: Exchange) => Markup = memoize(
  ({ text }: DeltaTrack, { formats, ending }: Exchange) => [text.length, formats, ending],
  findMarkup,
);

function findMarkup(track: DeltaTrack, { formats = NO_FORMATS, ending }: Exchange): Markup {
  const patterns = patternsFor(formats);
  const { length } = track.text;
  const known = progressIn(track, patterns);
  Object.assign(known, scan(track, known, length - LONGEST_MATCH, patterns));
  // While the stream is live, a recent backtick may start inline code, and the end of the text is not known yet.
  const backtick = ending ? -1 : track.text.slice(known.offset).lastIndexOf("`");
  const { call, think, tokens, fence } = scan(track, known, backtick < 0 ? length : known.offset + backtick, patterns);
  const tailStart = Math.max(0, length - EDGE_CHARACTERS);
  const head = track.text.slice(0, EDGE_CHARACTERS);
  const tail = fence || !ending ? "" : track.text.slice(tailStart);
  const atStart = (pattern: RegExp): Hit | undefined => {
    pattern.lastIndex = head.length - head.trimStart().length;
    return hitOf(pattern.exec(head), 0);
  };
  const atEnd = (pattern: RegExp): Hit | undefined => hitOf(pattern.exec(tail), tailStart);
  // These can also be HTML or ordinary words, so they count only at the start or end of the text.
  const edgeToken = atStart(/<eos>|<bos>|<\/s>|<unused\d+>/y) ?? atEnd(/(?:<eos>|<bos>|<\/s>|<unused\d+>)(?=\s*$)/);
  const closesHtml = edgeToken?.text === "</s>" && track.text.slice(0, edgeToken.start).includes("<s>");
  return {
    call,
    finalCloser: atEnd(patterns.finalCloser),
    think: atStart(patterns.thinkOpener) ?? think,
    tokens: edgeToken && !closesHtml ? [...tokens, edgeToken] : tokens,
  };
}

function scan(track: DeltaTrack, from: Progress, until: number, { anywhere }: Patterns): Progress {
  if (until <= from.offset) return from;
  const next = { offset: until, fence: from.fence, call: from.call, think: from.think, tokens: [...from.tokens] };
  const text = track.text.slice(from.offset);
  // `matchAll` would copy this large pattern for every text.
  anywhere.lastIndex = 0;
  for (let match = anywhere.exec(text); match; match = anywhere.exec(text)) {
    const hit = hitOf(match, from.offset) as Hit;
    if (hit.start >= until) break;
    next.offset = Math.max(until, hit.end);
    const [, fence, call, think, token] = match;
    if (fence) next.fence = next.fence === "" ? fence.trim() : fence.trim().startsWith(next.fence) ? "" : next.fence;
    else if (next.fence !== "" || ((call || think || token) && isInStringLiteral(track, hit))) continue;
    else if (call) next.call ??= hit;
    else if (think) next.think ??= hit;
    else if (token && !next.tokens.some(({ text }) => text === token)) next.tokens.push(hit);
  }
  return next;
}

/** Whether markup lies between quotes on its line, as in code that is not fenced. */
function isInStringLiteral({ text }: DeltaTrack, { start, end }: Hit): boolean {
  const before = text.slice(Math.max(0, start - EDGE_CHARACTERS), start).replace(/^.*\n/s, "");
  const after = text.slice(end, end + EDGE_CHARACTERS).replace(/\n.*/s, "");
  const isOpen = (line: string): boolean => line.replaceAll('\\"', "").split('"').length % 2 === 0;
  return (isOpen(before) && isOpen(after)) || (/(?<!\w)'[^'\s]*$/.test(before) && /^[^'\s]*'(?!\w)/.test(after));
}

function hitOf(match: RegExpExecArray | null, base: number): Hit | undefined {
  return match ? { start: base + match.index, end: base + match.index + match[0].length, text: match[0] } : undefined;
}

function compile(formats: Formats): Patterns {
  const { callOpeners, callClosers, thinkOpeners, thinkClosers } = listLeakMarkers(formats);
  const anyOf = (texts: string[]): string => `(?:${texts.map(toLiteralPattern).join("|")})`;
  const openers = (leadsName: boolean): string =>
    anyOf(callOpeners.filter((opener) => opener.special && opener.leadsName === leadsName).map(({ text }) => text));
  const call = `${openers(false)}${PAYLOAD}|${openers(true)}[\\w.-]{1,128}`;
  const thinkCloser = anyOf([...thinkClosers, TAUGHT_THINK_TAGS.close]);
  return {
    // Inline code must not end in a fence, so that a stray backtick cannot hide the fence.
    anywhere: new RegExp(
      `(${FENCE})|(?:${INLINE_CODE})(?!\`)|(${call})|(${thinkCloser})|(${anyOf(TEMPLATE_TOKENS)})`,
      "g",
    ),
    thinkOpener: new RegExp(anyOf([...thinkOpeners, TAUGHT_THINK_TAGS.open]), "y"),
    finalCloser: new RegExp(`${anyOf(callClosers.filter(({ special }) => special).map(({ text }) => text))}(?=\\s*$)`),
  };
}
