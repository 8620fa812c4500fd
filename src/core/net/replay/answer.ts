import type { Exchange } from "../../exchange/exchange";
import { storedFrames } from "../../exchange/stored-frames";
import { asObject, asText, parseJson } from "../../json/values";
import { DONE } from "../../shapes/apis";
import { MASK } from "../../trace/credentials";
import { endToEnd, headerValue } from "../../trace/headers";
import { MEBIBYTE } from "../../trace/lines";
import type { Header, NetworkRead } from "../../trace/types";

/** The body's size is not known, so its last event is read in steps of this. */
const TAIL_BYTES = MEBIBYTE;

/** An exchange's answer, as it can be sent again. */
export interface RecordedAnswer {
  /** Undefined where the connection failed before any answer. */
  head?: { status: number; headers: Header[]; time: number };
  chunks: AsyncIterable<NetworkRead>;
  isCut: boolean;
}

/** `before` and `after` are its neighbours in the trace, with which it may share one body. */
export async function recordedAnswer(exchange: Exchange, before?: Exchange, after?: Exchange): Promise<RecordedAnswer> {
  const { response, ending, reads, frames } = exchange;
  // A client may hang up as soon as it has the end marker.
  const isCut = ending?.outcome === "failed" || (ending?.outcome !== "complete" && exchange.doneEvent === undefined);
  const startOf = (other: Exchange): number => other.frames.position(1).offset;
  const start = before?.body === exchange.body ? startOf(exchange) : 0;
  const end = after?.body === exchange.body ? startOf(after) : Number.POSITIVE_INFINITY;
  const chunks = reads?.() ?? (exchange.hasLost("framing") ? reframed(exchange) : byFrame(exchange, start, end));
  if (!response && frames.count === 0 && isCut) return { chunks, isCut };
  const head = {
    status: response?.status ?? 200,
    headers: await headersOf(exchange, isCut),
    time: response?.time ?? 0,
  };
  return { head, chunks, isCut };
}

async function headersOf(exchange: Exchange, isCut: boolean): Promise<Header[]> {
  const { response, reads, stream, foreign } = exchange;
  const recorded = endToEnd(response?.headers ?? []).filter(
    ([name, value]) => value !== MASK && /^[\w-]+$/.test(name) && !/[^\t\x20-\x7e\x80-\xff]/.test(value),
  );
  const less = (names: RegExp): Header[] => recorded.filter(([name]) => !names.test(name));
  if (reads) {
    const length = headerValue(recorded, "content-length");
    // Masking a credential changes a body's length.
    const isLengthRight = length === undefined || isCut || Number(length) === (await sizeOf(reads()));
    return isLengthRight ? recorded : less(/^content-length$/i);
  }
  // Other forms hold the body decoded.
  const recordedType = exchange.hasLost("framing") ? undefined : headerValue(recorded, "content-type");
  const type = stream ? "text/event-stream" : foreign?.isJson === false ? "text/plain" : "application/json";
  return [["Content-Type", recordedType ?? type], ...less(/^(content-(type|length|encoding)|trailer)$/i)];
}

async function sizeOf(reads: AsyncIterable<NetworkRead>): Promise<number> {
  let size = 0;
  for await (const { bytes } of reads) size += bytes.length;
  return size;
}

/** The body's own bytes. With no reads recorded, each event is a chunk. */
async function* byFrame({ body, frames }: Exchange, start: number, end: number): AsyncIterable<NetworkRead> {
  // A credential is masked as it is read, so a chunk's length says nothing of where the next one starts.
  for (let event = 1, at = start; at < end; event++) {
    const next = event < frames.count ? frames.position(event + 1).offset : Math.min(end, at + TAIL_BYTES);
    const bytes = await body.read(at, next - at);
    if (bytes.length === 0) return;
    yield { time: 0, bytes };
    at = next;
  }
}

/** Server-sent events, or one JSON answer, from a form that kept only the payloads. */
async function* reframed(exchange: Exchange): AsyncIterable<NetworkRead> {
  const { stream, dialect, doneEvent, answer } = exchange;
  const chunk = (text: string): NetworkRead => ({ time: 0, bytes: Buffer.from(text) });
  for await (const { data, name } of storedFrames(exchange)) {
    const event = name || (dialect.api === "responses" ? asText(asObject(parseJson(data)).type) : "");
    const field = /^[\w.-]+$/.test(event) ? `event: ${event}\n` : "";
    yield chunk(stream ? `${field}data: ${data.replaceAll("\n", "\ndata: ")}\n\n` : data);
  }
  if (stream && dialect.separateEndMarker && doneEvent === undefined && answer.allFinished)
    yield chunk(`data: ${DONE}\n\n`);
}
