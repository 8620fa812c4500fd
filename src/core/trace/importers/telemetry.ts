import { apiOfUrl, responseOfSpan } from "../../apis";
import type { Header } from "../../http";
import { jsonFrame } from "../../http";
import { asArray, asObject, asText, isObject, type JsonObject, nestsTooDeeply, parseJson } from "../../json/values";
import { decodeUtf8, encodeUtf8, MEBIBYTE } from "../../util/bytes";
import { UserError } from "../../util/errors";
import { formatSize, pluralize } from "../../util/words";
import { LineSplitter } from "../lines";
import { PackedBytes } from "../packed";
import type { ExchangeSink, Importer, Source, TraceSink } from "../types";

const MAX_EXPORT_BYTES = 64 * MEBIBYTE;

/** Spans as OTLP's JSON, one export or one a line, or as Jaeger's. */
export const openTelemetry: Importer = {
  form: "OpenTelemetry export",
  detect: (head) => /^\s*\{\s*"(?:resourceSpans"|(?:data"\s*:\s*\[\s*\{\s*")?traceID")/.test(head),

  async read(source: Source, sink: TraceSink): Promise<void> {
    if (source.size > MAX_EXPORT_BYTES)
      throw new UserError(
        `This export is over ${formatSize(MAX_EXPORT_BYTES)}, which is the limit. Export fewer traces.`,
      );
    const body = new PackedBytes();
    let unread = 0;
    await readRecords(source, sink, (record, line) => {
      for (const span of spansIn(record)) {
        const response = responseOfSpan(attributesOf(span));
        if (!response) unread++;
        else {
          const lost = ["framing", "envelope", "times", "request"] as const;
          const exchange = sink.open({ body, delimited: true, lost, line });
          addFrame(exchange, body, response, line);
          exchange.end({ outcome: "complete" });
        }
      }
    });
    if (unread > 0)
      sink.skip(
        0,
        `No model output is recorded in ${pluralize(unread, "span")}. Instrumentations leave it out unless content capture is on.`,
      );
    sink.skip(
      0,
      'A span holds what the client assembled, without deltas or the request as sent. For those, use "deltascope record".',
    );
  },
};

/** The records of the claude-tap proxy: a request and its response in each line. */
export const claudeTap: Importer = {
  form: "claude-tap trace",
  detect: (head) => /^\{[^{\n]{0,400}"turn": ?\d[^{\n]{0,400}"request": ?\{ ?"method"/.test(head),

  async read(source: Source, sink: TraceSink): Promise<void> {
    const body = new PackedBytes();
    await readRecords(source, sink, (record, line) => {
      const [sent, received] = [asObject(record.request), asObject(record.response)];
      const url = asText(sent.path);
      if (!apiOfUrl(url)) return sink.skip(line, "This request is not to a supported API.");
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
        addFrame(exchange, body, payload, line);
      exchange.lose("ending");
      exchange.end({ outcome: "complete" });
    });
  },
};

/** Reads JSON Lines or, if the first line is not whole, one JSON document. */
async function readRecords(
  source: Source,
  sink: TraceSink,
  onRecord: (record: JsonObject, line: number) => void,
): Promise<void> {
  let isDocument: boolean | undefined;
  const take = (record: unknown, line: number): void => {
    if (isObject(record) && !nestsTooDeeply(record)) onRecord(record, line);
    else sink.fail(line, "This record is cut off, is not JSON, or nests too deeply.");
  };
  const lines = new LineSplitter((text, _start, _end, line) => {
    if (isDocument || text.trim() === "") return;
    isDocument ??= !text.trimEnd().endsWith("}");
    if (!isDocument) take(parseJson(text), line);
  });
  for await (const piece of source.pieces()) lines.push(piece);
  lines.end();
  if (isDocument) take(parseJson(decodeUtf8(await source.read(0, source.size)).trim()), 1);
}

function addFrame(exchange: ExchangeSink, body: PackedBytes, value: unknown, line: number): void {
  const [data, offset] = [JSON.stringify(value), body.size];
  body.append(encodeUtf8(data));
  exchange.frame(jsonFrame(data, offset, body.size - offset, line));
}

function headersIn({ headers }: JsonObject): Header[] {
  return Object.entries(asObject(headers)).map(([name, value]) => [name, asText(value)]);
}

function spansIn(record: JsonObject): JsonObject[] {
  const each = (holders: JsonObject[], name: string): JsonObject[] =>
    holders.flatMap((holder) => asArray(holder[name]).map(asObject));
  const holders = [record, ...each([record], "data"), ...each(each([record], "resourceSpans"), "scopeSpans")];
  const startOf = (span: JsonObject): number => Number(span.startTimeUnixNano ?? span.startTime ?? 0);
  return each(holders, "spans").sort((a, b) => startOf(a) - startOf(b));
}

function attributesOf({ attributes, tags }: JsonObject): Map<string, unknown> {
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
