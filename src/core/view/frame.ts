import { alternativesOf } from "../apis";
import type { Token } from "../apis/deltas";
import { TEXT_MEMBER } from "../apis/members";
import { asObject, parseJson } from "../json/values";
import { decodeUtf8 } from "../util/bytes";
import type { Subject } from "./subject";
import type { FrameView, Highlight, TokenView } from "./types";

const SHOWN_BYTES = 16 * 1024;
const SHOWN_TOKENS = 256;
const SHOWN_ALTERNATIVES = 20;
const MEMBER = /"(\w+)"\s*:\s*("(?:[^"\\]|\\.)*"|[\w.+-]*)/g;

/** Reads a frame back from where it lies. */
export async function frameView(subject: Subject, event: number): Promise<FrameView> {
  const { api, frames, answer } = subject.exchange;
  const hasTokens = answer.choices.some(({ tokenLog }) => tokenLog.at(event));
  const bytes = await frames.bytes(event, SHOWN_BYTES);
  const text = decodeUtf8(bytes);
  const position = frames.position(event);
  const tokens = hasTokens ? api.tokensIn(asObject(parseJson((await frames.frame(event)).data))) : [];
  return {
    ...position,
    text,
    isClipped: position.length > SHOWN_BYTES,
    highlights: highlightsIn(text, subject, event),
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
function highlightsIn(text: string, { exchange, findings }: Subject, event: number): Highlight[] {
  const deltas = exchange.answer
    .deltasAt(event)
    .filter(({ lane, delta }) => lane.startOf(delta + 1) - lane.startOf(delta) < SHOWN_BYTES);
  const channels = new Map(deltas.map(({ lane, delta }) => [lane.textOf(delta), lane.channel]));
  const faulty = new Map(
    findings.filter((finding) => finding.event === event).map(({ member, severity }) => [member, severity]),
  );
  return Array.from(text.matchAll(MEMBER)).flatMap(({ 0: whole, 1: name = "", 2: value = "", index }): Highlight[] => {
    const end = index + whole.length;
    const severity = faulty.get(name);
    if (severity) return [{ start: index, end, kind: severity }];
    const channel = TEXT_MEMBER.test(name) ? channels.get(parseJson(value) as string) : undefined;
    return channel ? [{ start: end - value.length, end, kind: channel }] : [];
  });
}
