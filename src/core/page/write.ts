import { type Exchange, keyOf, type SavedAnalysis } from "../exchange/model";
import type { Inspection } from "../inspection";
import { RepeatedTexts } from "../json/repeated-text";
import { listReportedFindings, omitPromptFromFrame, promptFilterOf, type ReportOptions } from "../report/findings";
import { uncheckedOf } from "../rules/unchecked";
import type { AnalysisOptions } from "../store/store";
import { concatBytes, decodeUtf8, encodeUtf8 } from "../util/bytes";
import { UserError } from "../util/errors";
import { yieldIfDue } from "../util/event-loop";
import { describePageLimit, type ExchangeHeader, type FramesHeader, MAX_PAGE_BYTES, type TraceHeader } from "./format";

const FRAMES_PER_RECORD = 10_000;

export interface PageOptions extends ReportOptions {
  /** The trace's name, for the page's title. */
  name: string;
  ids: readonly number[];
}

/** The records of a page's trace, redacted as in a report. Throws a UserError past the limit of a page. */
export async function* writePageRecords(inspection: Inspection, options: PageOptions): AsyncIterable<Uint8Array> {
  const { name, ids, omitsPrompt } = options;
  const { store, form, failure, skipped } = inspection;
  const requests = new RequestPieces();
  const positions = new Map(ids.map((id, position) => [id, position]));
  let size = 0;
  const record = (header: TraceHeader | FramesHeader | ExchangeHeader, frames: Uint8Array[] = []): Uint8Array => {
    const parts = [encodeUtf8(JSON.stringify(header)), concatBytes(frames)];
    const bytes = concatBytes([new Uint8Array(Uint32Array.from(parts, ({ length }) => length).buffer), ...parts]);
    size += bytes.length;
    if (size <= MAX_PAGE_BYTES) return bytes;
    throw new UserError(describePageLimit("The trace", "Export one exchange of it, or use the editor."));
  };

  yield record({ name, form, failure, skipped, omitsPrompt, options: await selectOptions(inspection, options) });
  for (const id of ids) {
    const exchange = await store.get(id);
    const { frames } = exchange;
    for (let first = 1; first <= frames.count; first += FRAMES_PER_RECORD) {
      const header: FramesHeader = { frames: [] };
      const bytes: Uint8Array[] = [];
      for (let event = first; event <= Math.min(frames.count, first + FRAMES_PER_RECORD - 1); event++) {
        const given = await frames.bytes(event);
        const frame = omitsPrompt ? encodeUtf8(omitPromptFromFrame(decodeUtf8(given), event, exchange)) : given;
        bytes.push(frame);
        const flags = frames.positions.flags.get(event - 1);
        header.frames.push([frame.length, exchange.lineOf(event), frames.time(event) ?? null, flags]);
      }
      yield record(header, bytes);
      await yieldIfDue();
    }
    yield record(describeExchange(exchange, requests, saveAnalysis(exchange, positions, options), omitsPrompt));
  }
}

/** What the user has added to the trace, as far as it concerns the exported exchanges. */
async function selectOptions({ store }: Inspection, { ids, omitsPrompt }: PageOptions): Promise<AnalysisOptions> {
  const { tools, formats, prompts = {} } = store.options;
  const keys = new Set<string>();
  if (!omitsPrompt && Object.keys(prompts).length > 0) for (const id of ids) keys.add(keyOf(await store.get(id)));
  return { tools, formats, prompts: Object.fromEntries(Object.entries(prompts).filter(([key]) => keys.has(key))) };
}

function describeExchange(
  exchange: Exchange,
  requests: RequestPieces,
  analysis: SavedAnalysis,
  omitsPrompt = false,
): ExchangeHeader {
  const { sent, request, response, ending, gapEvents, origin, contextLength } = exchange;
  const { startedAt, line, bodyError, rawModelText, errorText, only } = origin;
  const filter = (text?: string): string | undefined =>
    omitsPrompt && text ? promptFilterOf(exchange).filterText(text) : text;
  // Only in JSON can the prompt be told from the rest.
  const body = omitsPrompt ? request && promptFilterOf(exchange).filterJson(sent?.body ?? "") : sent?.body;
  return {
    start: {
      ...{ startedAt, line, bodyError, rawModelText, only, contextLength },
      errorText: filter(errorText && exchange.redactor.redactText(errorText)),
      request: sent && { ...sent, body: undefined },
      lost: [...exchange.losses],
      delimited: true,
    },
    ...requests.add(body),
    response,
    ending,
    gapEvents,
    analysis,
  };
}

/** The page cannot work these out again: it may lack the prompt, the other turns, or the means to run a pattern. */
function saveAnalysis(
  exchange: Exchange,
  positions: ReadonlyMap<number, number>,
  options: ReportOptions,
): SavedAnalysis {
  const { turn } = exchange;
  const change = turn?.change && { kind: turn.change.kind, path: turn.change.path };
  const hidden = options.omitsPrompt && { question: turn?.question && "user message", results: [] };
  return {
    turn: turn && { ...turn, parent: positions.get(turn.parent ?? -1), changes: [], change, ...hidden },
    findings: listReportedFindings(exchange, options).map(({ rule, span: _, ...finding }) => ({
      ...finding,
      ruleId: rule.id,
    })),
    unchecked: uncheckedOf(exchange),
  };
}

/** Numbers the pieces of all requests. Each exchange's header holds those that are new. */
class RequestPieces {
  private count = 0;
  private readonly fresh: string[] = [];
  private readonly texts = new RepeatedTexts((piece) => {
    this.fresh.push(piece);
    return [this.count++, 1];
  });

  add(text: string | undefined): Pick<ExchangeHeader, "pieces" | "body"> {
    const body = text === undefined ? undefined : this.texts.add(text);
    return { pieces: this.fresh.splice(0), body };
  }
}
