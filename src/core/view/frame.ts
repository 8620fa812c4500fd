import { alternativesOf } from "../apis";
import type { Token } from "../apis/deltas";
import { TEXT_MEMBER } from "../apis/members";
import { JsonTree } from "../json/tree";
import { asObject, parseJson } from "../json/values";
import { decodeUtf8 } from "../util/bytes";
import type { ViewContext } from "./context";
import type { FrameView, Highlight, TokenView } from "./types";

const SHOWN_BYTES = 16 * 1024;
const SHOWN_TOKENS = 256;
const SHOWN_ALTERNATIVES = 20;

/** Reads a frame back from where it lies. */
export async function frameView(context: ViewContext, event: number): Promise<FrameView> {
  const { api, frames, output } = context.exchange;
  const hasTokens = output.choices.some(({ tokenLog }) => tokenLog.at(event));
  const bytes = await frames.bytes(event, SHOWN_BYTES);
  const text = decodeUtf8(bytes);
  const position = frames.position(event);
  const tokens = hasTokens ? api.tokensIn(asObject(parseJson((await frames.frame(event)).data))) : [];
  return {
    ...position,
    text,
    isClipped: position.length > SHOWN_BYTES,
    highlights: highlightsIn(text, context, event),
    gap: frames.gap(event),
    tokenCount: tokens.length,
    tokens: tokens.slice(0, SHOWN_TOKENS).map((token) => ({
      ...tokenView(token),
      alternatives: alternativesOf(token).slice(0, SHOWN_ALTERNATIVES).map(tokenView),
    })),
  };
}

function tokenView({ text, bytes, id, logprob }: Token): TokenView {
  // A token that is part of a character has no text of its own.
  const isFragment = bytes && bytes.length > 0 && (!text || text.includes("\ufffd"));
  return {
    text: isFragment
      ? bytes.map((byte) => `<${Number(byte).toString(16).toUpperCase().padStart(2, "0")}>`).join("")
      : text,
    id,
    probability: logprob === undefined ? undefined : Math.exp(logprob),
  };
}

/** Lights up the members that carried the event's deltas, and those that its findings are about. */
function highlightsIn(text: string, { exchange, findings }: ViewContext, event: number): Highlight[] {
  const deltas = exchange.output
    .deltasAt(event)
    .filter(({ track, delta }) => track.startOf(delta + 1) - track.startOf(delta) < SHOWN_BYTES);
  const channels = new Map(deltas.map(({ track, delta }) => [track.textOf(delta), track.channel]));
  const faulty = new Map(
    findings.filter((finding) => finding.event === event).map(({ member, severity }) => [member, severity]),
  );
  const highlights: Highlight[] = [];
  const offset = Math.max(0, text.search(/(?<=^(?:data:)?\s*)\{/m));
  const tree = new JsonTree(text.slice(offset)).update();
  for (let id = 1; id < tree.countAt(text.length); id++) {
    const { key, kind, ...node } = tree.node(id);
    const [start, end] = [offset + node.start, Math.min(offset + node.end, text.length)];
    const severity = typeof key === "string" && faulty.get(key);
    const channel = TEXT_MEMBER.test(String(key)) && channels.get(parseJson(text.slice(start, end)) as string);
    const isContainer = kind === "object" || kind === "array";
    if (severity)
      highlights.push({
        start: text.lastIndexOf(`"${key}"`, start - 1),
        end: isContainer ? start : end,
        kind: severity,
      });
    else if (channel) highlights.push({ start, end, kind: channel });
  }
  return highlights;
}
