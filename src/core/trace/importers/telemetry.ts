import { apiOfUrl, responseOfSpan } from "../../apis";
import type { Header, RequestRecord } from "../../http";
import { NON_FINITE_NOTE, replaceNonFinite } from "../../json/non-finite";
import { describeFault, JsonScanner } from "../../json/scanner";
import { asArray, asObject, asText, isObject, type JsonObject, nestsTooDeeply, parseJson } from "../../json/values";
import { MEBIBYTE } from "../../util/bytes";
import { UserError } from "../../util/errors";
import { formatSize, pluralize } from "../../util/words";
import { LineSplitter } from "../lines";
import { PackedBytes } from "../packed";
import { headOf } from "../sources";
import { FormatMismatchError, type Source, type TraceSink } from "../types";
import { addFrame, addPayload } from "./payload";

const MAX_EXPORT_BYTES = 64 * MEBIBYTE;
const HEADER_PREFIX = "http.request.header.";

/** Spans in JSON: OTLP, Jaeger, Tempo, or an SDK's console exporter. */
export async function readSpans(source: Source, sink: TraceSink): Promise<void> {
  if (source.size > MAX_EXPORT_BYTES)
    throw new UserError(
      `This export is over ${formatSize(MAX_EXPORT_BYTES)}, which is the limit. Export fewer traces.`,
    );
  let [spans, unread] = [0, 0];
  await readRecords(source, sink, (record, line) => {
    for (const span of spansIn(record).sort((a, b) => startOf(a) - startOf(b))) {
      const attributes = attributesOf(span);
      const response = responseOfSpan(attributes);
      spans++;
      if (response) addPayload(sink, JSON.stringify(response), { line, request: findRequestHeaders(attributes) });
      else unread++;
    }
  });
  // A log's records may name their trace too.
  if (spans === 0 && !/"spans"/.test(await headOf(source))) throw new FormatMismatchError();
  if (unread > 0)
    sink.skip(
      0,
      `No model output is recorded in ${pluralize(unread, "span")}. Instrumentations leave it out unless content capture is on.`,
    );
  sink.skip(
    0,
    'A span holds what the client assembled, without deltas or the request as sent. For those, use "deltascope record".',
  );
}

/** The records of the claude-tap proxy: a request and its response in each line. */
export async function readTapRecords(source: Source, sink: TraceSink): Promise<void> {
  const body = new PackedBytes();
  let isFirst = true;
  const readRecord = (record: unknown, line: number): void => {
    const [sent, received] = [asObject(asObject(record).request), asObject(asObject(record).response)];
    const url = asText(sent.path);
    // Other programs' logs have turns and requests too.
    if (isFirst && !url) throw new FormatMismatchError();
    isFirst = false;
    if (!apiOfUrl(url)) {
      sink.skip(line, "This request is not to a supported API.");
      return;
    }
    const request = { method: "POST", url, headers: headersIn(sent), body: JSON.stringify(sent.body) };
    const exchange = sink.open({ body, delimited: true, lost: ["framing", "times"], line, request });
    // A WebSocket's status is 101.
    if (Number(received.status) >= 200)
      exchange.respond({ status: Number(received.status), headers: headersIn(received) });
    const events = [
      ...asArray(received.ws_events),
      ...asArray(received.sse_events).map((event) => asObject(event).data),
    ].filter(isObject);
    for (const payload of events.length > 0 || !received.body ? events : [received.body])
      addFrame(exchange, body, JSON.stringify(payload), line);
    exchange.lose("ending");
    exchange.end({ outcome: "complete" });
  };
  await readRecords(source, sink, (records, line) => {
    for (const record of [records].flat()) readRecord(record, line);
  });
}

/** Reads JSON values that follow one another, each on one line or on many. Fences between them are skipped. */
async function readRecords(
  source: Source,
  sink: TraceSink,
  onRecord: (record: unknown, line: number) => void,
): Promise<void> {
  let open: { scanner: JsonScanner; lines: string[]; line: number; lastLine: number } | undefined;
  let hasRecord = false;
  let firstFailure: string | undefined;
  const reject = (line: number, problem: string): void => {
    firstFailure ??= `The record that begins at line ${line} ${problem}. Export it again, or copy all of it.`;
    sink.fail(line, `This record ${problem}.`);
  };
  const take = (record: unknown, line: number): void => {
    if (nestsTooDeeply(record)) reject(line, "is nested too deeply");
    else {
      hasRecord = true;
      onRecord(record, line);
    }
  };
  const close = (): void => {
    if (!open) return;
    const { scanner, lines, line, lastLine } = open;
    const { fault, status, hasNonFinite } = scanner;
    const text = lines.join("\n");
    open = undefined;
    if (hasNonFinite) sink.skip(line, NON_FINITE_NOTE);
    if (status === "complete") take(parseJson(hasNonFinite ? replaceNonFinite(text) : text), line);
    else if (!fault || fault.character === "\n") reject(line, "is truncated");
    else reject(line, `has invalid JSON at line ${lastLine}: ${describeFault(fault)}`);
  };
  const lines = new LineSplitter((given, _start, _end, line) => {
    const text = given.trim();
    if (text === "" || text.startsWith("```")) return;
    const whole = !open && /^[[{].*[\]}]$/s.test(text) ? parseJson(text) : undefined;
    if (whole !== undefined) return take(whole, line);
    // After a broken record, the next one starts at the margin.
    if (!open && !/^\s?[[{]/.test(given)) return;
    open ??= { scanner: new JsonScanner(undefined, "non-finite numbers"), lines: [], line, lastLine: line };
    open.lastLine = line;
    open.lines.push(text);
    open.scanner.push(`${text}\n`);
    if (open.scanner.status !== "open") close();
  });
  for await (const piece of source.pieces()) lines.push(piece);
  lines.end();
  close();
  if (firstFailure !== undefined && !hasRecord) throw new UserError(firstFailure);
}

function headersIn({ headers }: JsonObject): Header[] {
  return Object.entries(asObject(headers)).map(([name, value]) => [name, asText(value)]);
}

/** Exporters nest their spans in different ways. A span is an object with attributes that holds no list of spans. */
function spansIn(value: unknown): JsonObject[] {
  if (!isObject(value)) return asArray(value).flatMap(spansIn);
  const lists = Object.entries(value).filter(([name]) => /^(?:data|batches|trace|result|\w*spans)$/i.test(name));
  if (lists.length > 0) return lists.flatMap(([, list]) => spansIn(list));
  return (value.attributes ?? value.tags) ? [value] : [];
}

/** The headers that a span records. Their credentials are masked wherever the output repeats them. */
function findRequestHeaders(attributes: ReadonlyMap<string, unknown>): RequestRecord | undefined {
  const headers = [...attributes].flatMap(([key, value]): Header[] =>
    key.startsWith(HEADER_PREFIX) ? [value].flat().map((each) => [key.slice(HEADER_PREFIX.length), asText(each)]) : [],
  );
  return headers.length > 0 ? { headers } : undefined;
}

function startOf(span: JsonObject): number {
  return Number(span.startTimeUnixNano ?? span.startTime) || 0;
}

function attributesOf({ attributes, tags }: JsonObject): Map<string, unknown> {
  if (isObject(attributes)) return new Map(Object.entries(attributes));
  const pairs = asArray(attributes ?? tags).map(asObject);
  return new Map(pairs.map(({ key, value }) => [asText(key), plainValueOf(value)]));
}

/** OTLP wraps each value in an object that names its type. */
function plainValueOf(value: unknown): unknown {
  if (!isObject(value)) return value;
  const { arrayValue, kvlistValue } = value;
  if (arrayValue) return asArray(asObject(arrayValue).values).map(plainValueOf);
  return kvlistValue
    ? Object.fromEntries(attributesOf({ attributes: asObject(kvlistValue).values }))
    : Object.values(value)[0];
}
