import { apiOfPayload } from "../../apis";
import type { PayloadInfo } from "../../apis/adapter";
import { DONE } from "../../apis/members";
import { scanJson } from "../../json/scanner";
import { asObject, parseJson } from "../../json/values";

const MAX_CHARACTERS = 8000;
const MID_SENTENCE = /^(?: \p{Ll}|[.,!?)\]}])/u;
/** Only the first event of a call names its tool. */
const CALL_START = /"name": ?"[^"]/;

/**
 * Whether some events are what a person picked from the middle or the end of a stream. A server may leave out the
 * opening event too, so a stream that has its end must also start in the middle of its output.
 */
export function isExcerptOfStream(text: string): boolean {
  if (text.length > MAX_CHARACTERS) return false;
  const datas = (text.match(/^[ \t]*data:.*/gm) ?? []).map((line) => line.slice(line.indexOf(":") + 1).trim());
  // Nearly every stream leaves here. Numbered events show a gap by themselves.
  const first = describeData(datas[0] ?? "");
  if (first?.opens !== false || typeof first.sequence === "number") return false;
  const infos = datas.map(describeData);
  if (infos.some((info) => info?.opens)) return false;
  if (!datas.includes(DONE) && !infos.some((info) => info?.closes)) return true;
  const start = infos.find((info) => info?.text)?.text;
  if (CALL_START.test(text)) return false;
  return !start || MID_SENTENCE.test(start) || (text.includes('"arguments"') && !start.startsWith("{"));
}

/** Whether a JSON text is one event of a stream, or a response that a person shortened or cut after its output. */
export function isPickedValue(text: string): boolean {
  if (text.length > MAX_CHARACTERS || !/^\s*\{/.test(text)) return false;
  const info = describeData(text);
  if (info) return info.isChunk === true || (text.includes('"choices"') && info.id === "");
  return (
    /"finish_reason": ?"\w+"/.test(text) &&
    !/\}\s*\n\s*\{|"delta"/.test(text) &&
    scanJson(text.trim()).status === "open"
  );
}

function describeData(data: string): PayloadInfo | undefined {
  const payload = asObject(parseJson(data));
  return apiOfPayload(payload)?.describe(payload);
}

/** How the lines of a sound stream look after copying. */
const CHANGED_LINES = [
  // All line breaks are lost.
  /^(?=[^\r\n]*$)(?:data|event):.*\}(?:\s|\\[rn]|<br ?\/?>){0,8}(?:data|event):/s,
  // Each line break is doubled.
  /^event:.*(?:\r?\n){2}data:.*(?:\r?\n){4}/,
  // The first `event:` line is left out, or cut so that it reads as a comment.
  /^(?::.*[\r\n]+)?data: ?\{"type":.*[\r\n]+event:/,
];

export function hasChangedLines(text: string): boolean {
  const trimmed = text.trim();
  return CHANGED_LINES.some((pattern) => pattern.test(trimmed)) || isWrappedInString(trimmed);
}

/** Whether a body is valid JSON but for a few line breaks inside its strings, where a terminal or a web page wrapped it. */
function isWrappedInString(text: string): boolean {
  const isBroken = text[0] === "{" && /[\r\n]/.test(scanJson(text).fault?.character ?? "");
  return isBroken && !scanJson(text.replace(/[\r\n]/g, "")).fault;
}
