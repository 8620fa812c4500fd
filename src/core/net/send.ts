import type { IncomingMessage } from "node:http";
import { finished } from "node:stream/promises";
import type { TraceRecord } from "../trace/records";
import type { Ending } from "../trace/types";
import { type Endpoint, urlForBody } from "./endpoint";
import { explainConnectionFailure, headersFor, headersOf, httpRequest } from "./http";
import { cutAfter, stopwatch, Tap } from "./tap";

export interface Sending {
  endpoint: Endpoint;
  /** Goes out as written. */
  body: string;
  contextLength?: number;
  signal?: AbortSignal;
}

/** Sends one request and reports all that happens as records. It throws only before anything is sent. */
export async function send(
  { endpoint, body, contextLength, signal }: Sending,
  onRecord: (record: TraceRecord) => void,
): Promise<void> {
  const url = urlForBody(endpoint, body);
  const headers = headersFor(endpoint);
  const startedAt = new Date().toISOString();
  const tap = new Tap({ startedAt, method: "POST", url: url.href, headers, body, contextLength }, onRecord);

  const now = stopwatch();
  let response: IncomingMessage | undefined;
  let received = 0;
  let ending: Ending = { outcome: "complete" };
  try {
    response = await httpRequest(url, headers, body, signal);
    tap.respond({ time: now(), status: response.statusCode ?? 0, headers: headersOf(response) });
    // Iterating the stream would merge reads, and drop those still buffered when the connection is cut.
    response.on("data", (bytes: Buffer) => {
      received += bytes.length;
      tap.read({ time: now(), bytes });
      if (tap.ended) response?.destroy();
    });
    await finished(response);
  } catch (error) {
    if (signal?.aborted) ending = { outcome: "cancelled" };
    else ending = response ? cutAfter(received) : { outcome: "failed", message: explainConnectionFailure(error, url) };
  }
  tap.end({ time: now(), ...ending });
}
