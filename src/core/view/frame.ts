import { TEXT_MEMBER } from "../apis/members";
import type { Exchange } from "../exchange/model";
import type { DeltaTrack } from "../exchange/track";
import { formatJson } from "../json/format";
import { JsonTree } from "../json/tree";
import { parseJson } from "../json/values";
import type { Finding } from "../rules/rule";
import { decodeUtf8, MEBIBYTE } from "../util/bytes";
import { memoize } from "../util/memo";
import type { ViewContext } from "./context";
import type { FrameView, Highlight } from "./types";

const SHOWN_CHARACTERS = 16 * 1024;
/** A fault is looked for in this much of a frame. */
const READ_BYTES = MEBIBYTE;
const JSON_START = /(?<=^(?:data:)?\s*)\{/m;

/** A selected token changes the step and not the frame, which may be large. */
const readFrame = memoize(
  (_: Exchange, event: number, findings: readonly Finding[], isPretty: boolean) => [event, findings.length, isPretty],
  async (exchange, event, findings, isPretty) => {
    const limit = findings.some(({ span }) => span) ? READ_BYTES : 4 * SHOWN_CHARACTERS;
    const received = decodeUtf8(await exchange.frames.bytes(event, limit));
    const text = isPretty ? indentFrame(received) : received;
    return { text, highlights: highlightsIn(text, exchange, findings, event), limit };
  },
);

/** Reads a frame back from where it lies. Of a long one, the part around its first fault is shown. */
export async function buildFrameView(
  { exchange, findings }: ViewContext,
  event: number,
  isPretty = false,
): Promise<FrameView> {
  const { frames } = exchange;
  const { text, highlights, limit } = await readFrame(
    exchange,
    event,
    findings.filter((finding) => finding.event === event),
    isPretty,
  );
  const position = frames.position(event);
  const fault = highlights.find(({ kind }) => kind === "error" || kind === "warning")?.start ?? 0;
  const start =
    fault < SHOWN_CHARACTERS / 2
      ? 0
      : Math.max(0, Math.min(fault - SHOWN_CHARACTERS / 2, text.length - SHOWN_CHARACTERS));
  const end = start + SHOWN_CHARACTERS;
  return {
    ...position,
    text: text.slice(start, end),
    start,
    isClipped: end < text.length || position.length > limit,
    isPasted: exchange.isPasted,
    highlights: highlights.filter((highlight) => highlight.end > start && highlight.start < end),
    gap: frames.gap(event),
  };
}

/** Only the white space of the JSON changes. */
function indentFrame(text: string): string {
  const start = text.search(JSON_START);
  return start < 0 ? text : text.slice(0, start) + formatJson(text.slice(start)).trimEnd();
}

/** Lights up the members that carried the event's deltas, and what its findings are about. */
function highlightsIn(text: string, { output }: Exchange, findings: readonly Finding[], event: number): Highlight[] {
  const deltas = new Map(
    output
      .deltasAt(event)
      .filter(({ track, delta }) => track.startOf(delta + 1) - track.startOf(delta) < READ_BYTES)
      .map(({ track, delta }) => [track.textOf(delta), { track, start: track.startOf(delta) }]),
  );
  const faulty = new Map(findings.map(({ member, severity }) => [member, severity]));
  const highlights: Highlight[] = [];
  const offset = Math.max(0, text.search(JSON_START));
  const tree = new JsonTree(text.slice(offset)).update();
  for (let id = 1; id < tree.countAt(text.length); id++) {
    const { key, kind, ...node } = tree.node(id);
    const [start, end] = [offset + node.start, Math.min(offset + node.end, text.length)];
    const severity = typeof key === "string" && faulty.get(key);
    const delta =
      TEXT_MEMBER.test(String(key)) && kind === "string" && deltas.get(parseJson(text.slice(start, end)) as string);
    const isContainer = kind === "object" || kind === "array";
    const marks = delta ? highlightString(text, { start, end, kind: delta.track.channel }, delta, findings) : [];
    if (severity && marks.length < 2)
      highlights.push({
        start: text.lastIndexOf(`"${key}"`, start - 1),
        end: isContainer ? start : end,
        kind: severity,
      });
    else highlights.push(...marks);
  }
  return highlights;
}

/** A JSON string that holds a delta, with the characters of the first finding in it marked. */
function highlightString(
  text: string,
  whole: Highlight,
  delta: { track: DeltaTrack; start: number },
  findings: readonly Finding[],
): Highlight[] {
  const { span, severity } =
    findings.find(({ span }) => span?.track === delta.track && span.start >= delta.start) ?? {};
  if (!span || !severity) return [whole];
  const [start = 0, end = 0] = [span.start, span.end].map((offset) => {
    let at = whole.start + 1;
    for (let count = offset - delta.start; count > 0 && at < whole.end - 1; count--)
      at += text[at] !== "\\" ? 1 : text[at + 1] === "u" ? 6 : 2;
    return at;
  });
  return [
    { ...whole, end: start },
    { start, end, kind: severity },
    { ...whole, start: end },
  ];
}
