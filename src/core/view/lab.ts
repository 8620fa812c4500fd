import type { Exchange } from "../exchange/model";
import { parserContextOf } from "../exchange/reparse";
import type { DeltaTrack } from "../exchange/track";
import { Inspection } from "../inspection";
import {
  cutByCharacters,
  cutByWords,
  detectFormats,
  explainNoFlags,
  type Formats,
  listServerFlags,
  ParseLog,
  parseMessage,
  streamAsSse,
  withoutUnknown,
} from "../parsers";
import type { ParserChoice, ParserContext } from "../parsers/types";
import { createMemorySource } from "../trace/sources";
import { concatBytes, encodeUtf8 } from "../util/bytes";
import { UserError } from "../util/errors";
import { yieldIfDue } from "../util/event-loop";
import { formatNumber, quoted } from "../util/words";
import type { LabInput, LabResult } from "./types";

const MAX_CHARACTERS = { word: 2_000_000, recorded: 2_000_000, character: 200_000 };
const SHOWN = { characters: 100_000, spans: 5000, notes: 50 };
const EVENTS_PER_TURN = 2000;

export interface LabRun {
  result: LabResult;
  /** The stream that a correct server would send, as bytes and as read back. */
  sse: Uint8Array;
  inspection: Inspection;
}

/** Parses raw model text: the user's own, or else that of an exchange, whose request then gives the prompt and the tools. */
export async function runLab(
  input: LabInput,
  exchange: Exchange | undefined,
  formats: Formats | undefined,
): Promise<LabRun> {
  const wire = exchange?.output.findChoice(input.choice) ?? exchange?.output.choices[0];
  const track = input.text === undefined ? (wire?.content ?? wire?.reasoning) : undefined;
  const text = input.text ?? track?.text.toString() ?? "";
  const cut = input.cut === "recorded" && !track ? "word" : input.cut;
  if (text.length > MAX_CHARACTERS[cut]) {
    throw new UserError(
      `The lab splits at most ${formatNumber(MAX_CHARACTERS[cut])} characters this way. Use "deltascope parse" for a longer text.`,
    );
  }
  const context: ParserContext =
    exchange && track ? parserContextOf(exchange, wire?.index ?? 0) : { tools: exchange?.tools, formats };
  // Content that follows the server's own reasoning starts after it.
  const start = track?.channel === "content" && wire?.reasoning ? "think_end" : undefined;
  const { server } = input;
  const traceModel = track && (exchange?.model || exchange?.request?.model);
  const detection = detectFormats(text, {
    model: input.model || traceModel,
    server,
    formats,
    // The server has removed the marker that opened its reasoning.
    start: track?.channel === "reasoning" ? "think_start" : undefined,
  });
  const parsers: ParserChoice = input.parsers
    ? withoutUnknown(input.parsers, formats)
    : { ...detection.choice, start: detection.choice.start ?? start };
  const substitutes = parsers.reasoning === detection.choice.reasoning ? detection.substitutes : undefined;
  const flags = listServerFlags(parsers, formats, { server, substitutes });
  const log = new ParseLog();
  const { warnings } = parseMessage([text], parsers, context, log);
  const pieces =
    cut === "character"
      ? cutByCharacters(text)
      : cut === "recorded" && track
        ? deltasOf(track)
        : cutByWords(text, parsers, formats);
  const sse = await collect(streamAsSse(pieces, parsers, context));
  const inspection = new Inspection({ tools: context.tools, formats });
  await inspection.load(createMemorySource("lab.sse", sse));
  const notes = [
    ...log.rejections.map(({ start, offset, reason }) => ({
      start,
      end: offset,
      message: `${quoted(text.slice(start, offset), 40)} is not a call: ${reason}.`,
    })),
    ...warnings.map(({ offset = 0, message }) => ({ start: offset, end: offset + 1, message })),
  ];
  const spans = log.spans.filter((span) => span.start < SHOWN.characters).slice(0, SHOWN.spans);
  const result: LabResult = {
    text: text.slice(0, Math.min(SHOWN.characters, spans.at(-1)?.end ?? 0)),
    length: text.length,
    spans,
    parsers,
    cut,
    hasRecordedCuts: track !== undefined,
    alsoFit: (["reasoning", "tool"] as const).flatMap((kind) =>
      detection[kind].filter(({ name, best }) => best && name !== parsers[kind]).map(({ name }) => ({ kind, name })),
    ),
    flags,
    noFlags: flags.length === 0 ? explainNoFlags(parsers, formats, server) : undefined,
    traceModel,
    notes: notes.sort((a, b) => a.start - b.start).slice(0, SHOWN.notes),
  };
  return { result, sse, inspection };
}

function* deltasOf(track: DeltaTrack): Generator<string> {
  for (let delta = 0; delta < track.deltaCount; delta++) yield track.textOf(delta);
}

async function collect(events: Iterable<string>): Promise<Uint8Array> {
  const blocks: Uint8Array[] = [];
  let batch: string[] = [];
  for (const event of events) {
    if (batch.push(event) < EVENTS_PER_TURN) continue;
    blocks.push(encodeUtf8(batch.join("")));
    batch = [];
    await yieldIfDue();
  }
  return concatBytes([...blocks, encodeUtf8(batch.join(""))]);
}
