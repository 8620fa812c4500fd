import type { Choice, Exchange } from "../exchange/model";
import type { DeltaTrack } from "../exchange/track";
import { asObject, parseJson } from "../json/values";
import { type Detection, detectFormats, serverFlags } from "../parsers";
import type { ParserChoice } from "../parsers/types";
import { memoize } from "../util/memo";
import { isComplete } from "./completeness";
import { type Hit, markupIn } from "./markup-scan";

export function isBlank(track: DeltaTrack | undefined): boolean {
  return !track || (track.textOf(0).trim() === "" && track.text.toString().trim() === "");
}

/** A call that the server left in the content as text. */
export function callInContent({ content }: Choice, exchange: Exchange): Hit | undefined {
  const { api, request, tools, ending } = exchange;
  // With no tools offered, the client parses its own markup.
  if (!content || api.rawText || request?.jsonFormat || (request && tools.length === 0)) return undefined;
  const { call, finalCloser } = markupIn(content, exchange);
  if (call || !ending) return call;
  const own = api.leakedCall?.exec(content.text.toString());
  if (own) return { start: own.index, end: own.index + own[0].length, text: own[0] };
  if (finalCloser || tools.length === 0) return finalCloser;
  const text = content.text.toString();
  const json = asObject(/^\s*\{/.test(text) && parseJson(text));
  const isBareCall = tools.some(({ name }) => name === json.name) && ("arguments" in json || "parameters" in json);
  return isBareCall ? { start: text.indexOf("{"), end: text.trimEnd().length, text } : undefined;
}

/** A call that is all that the model did, and that never left the reasoning. */
export function callInReasoning(choice: Choice, exchange: Exchange): Hit | undefined {
  const { reasoning, content, calls } = choice;
  if (!reasoning || calls.length > 0 || !isComplete(choice, exchange) || !isBlank(content)) return undefined;
  return markupIn(reasoning, exchange).call;
}

/** The formats that a finished text is written in. */
export const formatsOf: (track: DeltaTrack, exchange: Exchange) => Detection = memoize(
  (_: DeltaTrack, { formats }: Exchange) => [formats],
  (track, { model, request, formats }) =>
    detectFormats(track.text.toString(), { model: model || request?.model, formats }),
);

/** Raw model text means little unparsed, so the parsers that fit it are on from the start. */
export function suggestedParsers(exchange: Exchange): ParserChoice | undefined {
  const text = exchange.origin.rawModelText && exchange.ending ? exchange.output.findChoice(0)?.content : undefined;
  return text && formatsOf(text, exchange).choice;
}

/** Names the parser that reads a leaked text, with each server's flag for it. */
export function parserAdvice(kind: "reasoning" | "tool", track: DeltaTrack, exchange: Exchange): string | undefined {
  if (!exchange.ending) return undefined;
  const [first, ...others] = formatsOf(track, exchange)[kind];
  if (!first) return undefined;
  const alike = others.filter(({ best }) => best).map(({ name }) => name);
  const also =
    alike.length > 0
      ? ` (so ${alike.length > 1 ? "do" : "does"} ${alike.slice(0, 4).join(", ")}${alike.length > 4 ? " and more" : ""})`
      : "";
  const flags = serverFlags({ [kind]: first.name }, exchange.formats).map(({ server, flags }) => `${server}: ${flags}`);
  return [`The ${first.name} ${kind} parser reads this text${also}.`, ...flags].join("\n");
}
