import type { IncomingMessage } from "node:http";
import { MASK } from "../trace/credentials";
import type { TraceRecord } from "../trace/records";
import type { Ending, Header } from "../trace/types";
import { messageOf, UserError } from "../util/errors";
import { counted } from "../util/words";
import { type Endpoint, urlForBody } from "./endpoint";
import { explainConnectionFailure, headersOf, httpRequest, keyHeaders } from "./http";

/** Shorter keys are placeholders such as `ollama`, which a model may well write. */
const SHORTEST_KEY_MASKED = { inAnswer: 16, inError: 4 };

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
  const url = urlForBody(endpoint.url, body);
  const headers: Header[] = [
    ["content-type", "application/json"],
    ["accept-encoding", "identity"],
    ...keyHeaders(endpoint.key),
  ];
  onRecord({
    type: "request",
    startedAt: new Date().toISOString(),
    method: "POST",
    url: url.href,
    headers,
    body,
    contextLength,
  });

  const start = performance.now();
  const now = (): number => Math.round((performance.now() - start) * 100) / 100;
  let response: IncomingMessage | undefined;
  let received = 0;
  let ending: Ending = { outcome: "complete" };
  // Servers quote a rejected key, so an error's body is masked whole, wherever its reads were cut.
  const errorBody: Buffer[] = [];
  try {
    response = await httpRequest(url, headers, body, signal);
    const status = response.statusCode ?? 0;
    const shown = headersOf(response).map(
      ([name, value]): Header => [name, withoutKey(Buffer.from(value), endpoint.key, "inAnswer").toString()],
    );
    onRecord({ type: "response", time: now(), status, headers: shown });
    await eachRead(response, (bytes) => {
      received += bytes.length;
      if (status >= 300) errorBody.push(bytes);
      else onRecord({ type: "read", time: now(), bytes: withoutKey(bytes, endpoint.key, "inAnswer") });
    });
  } catch (error) {
    if (signal?.aborted) ending = { outcome: "cancelled" };
    else if (error instanceof UserError) ending = { outcome: "unrecorded", message: messageOf(error) };
    else {
      const message = response
        ? `The connection was cut after ${counted(received, "byte")}.`
        : explainConnectionFailure(error, url);
      ending = { outcome: "failed", message };
    }
  }
  if (errorBody.length > 0)
    onRecord({ type: "read", time: now(), bytes: withoutKey(Buffer.concat(errorBody), endpoint.key, "inError") });
  onRecord({ type: "end", time: now(), ...ending });
}

/** Iterating the stream would merge reads, and drop those still buffered when the connection is cut. */
function eachRead(response: IncomingMessage, onRead: (bytes: Buffer) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    response.on("end", resolve).on("error", reject);
    response.on("data", (bytes: Buffer) => {
      try {
        onRead(bytes);
      } catch (error) {
        reject(error);
        response.removeAllListeners("data").destroy();
      }
    });
  });
}

function withoutKey(bytes: Buffer, key: string | undefined, place: keyof typeof SHORTEST_KEY_MASKED): Buffer {
  if (!key || key.length < SHORTEST_KEY_MASKED[place] || !bytes.includes(key)) return bytes;
  // Latin-1 keeps every other byte as it is.
  return Buffer.from(bytes.toString("latin1").replaceAll(key, MASK), "latin1");
}
