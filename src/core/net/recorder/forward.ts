import type { ClientRequest, IncomingMessage, ServerResponse } from "node:http";
import { endToEnd } from "../../trace/headers";
import { MEBIBYTE } from "../../trace/lines";
import type { Ending, Header, ResponseHead } from "../../trace/types";
import { explainConnectionFailure, headersOf, type Requester } from "../http";
import { answerError, cut } from "../loopback";
import { cutAfter } from "../tap";

const MAX_RESENT_BYTES = 64 * MEBIBYTE;

/** Told of each step of an exchange once it has been passed on. `end` may be called again; the first call counts. */
export interface Witness {
  upload(bytes: Buffer): void;
  uploaded(): void;
  respond(head: ResponseHead): void;
  read(bytes: Buffer): void;
  end(ending: Ending): void;
}

interface Destination {
  upstream: URL;
  open: Requester;
  path: string;
  headers: Header[];
}

/** Node.js has answered `Expect` already. */
export function forwardedHeaders(request: IncomingMessage): Header[] {
  return endToEnd(headersOf(request)).filter(([name]) => !/^(host|expect)$/i.test(name));
}

/** Passes one request on and its answer back, byte for byte, each no faster than the other side takes it. */
export async function forward(
  request: IncomingMessage,
  response: ServerResponse,
  { upstream, open, path, headers }: Destination,
  witness?: Witness,
): Promise<void> {
  const cancel = new AbortController();
  response.on("close", () => {
    if (response.writableFinished) return;
    witness?.end({ outcome: "cancelled" });
    cancel.abort();
  });
  // Node.js would send a chunked GET or DELETE body with no framing at all.
  const framing: Header[] = request.headers["transfer-encoding"] ? [["Transfer-Encoding", "chunked"]] : [];
  try {
    const options = { method: request.method, path, signal: cancel.signal };
    relay(await open(options, [...headers, ...framing], uploaderOf(request, witness)), response, witness);
  } catch (error) {
    if (cancel.signal.aborted) return;
    cancel.abort();
    const message = explainConnectionFailure(error, upstream);
    // Node.js reads some heads that it refuses to write, and would try their status text again.
    response.statusMessage = "Bad Gateway";
    answerError(response, 502, message);
    witness?.end({ outcome: "failed", message });
  }
}

/** Streams a request's body, and keeps it in case the connection turns out to have been closed. */
function uploaderOf(request: IncomingMessage, witness?: Witness): (outgoing: ClientRequest) => void {
  const sent: Buffer[] = [];
  let size = 0;
  request.on("end", () => witness?.uploaded());
  request.on("data", (bytes: Buffer) => {
    size += bytes.length;
    if (size <= MAX_RESENT_BYTES) sent.push(bytes);
    witness?.upload(bytes);
  });
  return (outgoing) => {
    if (size > MAX_RESENT_BYTES) outgoing.destroy(new Error("the connection was closed during the upload"));
    for (const bytes of sent) outgoing.write(bytes);
    // An upload that nobody reads would stall the client before it sees the answer.
    request.pipe(outgoing).on("error", () => request.resume());
  };
}

function relay(answer: IncomingMessage, response: ServerResponse, witness?: Witness): void {
  const head = { status: answer.statusCode ?? 0, headers: headersOf(answer) };
  let received = 0;
  response.sendDate = false;
  response.writeHead(head.status, answer.statusMessage, endToEnd(head.headers).flat());
  // A stream's head comes long before its first token. Where both came together, they leave together.
  setImmediate(() => received === 0 && !response.writableEnded && response.flushHeaders());
  answer.pipe(response);
  witness?.respond(head);
  answer.on("data", (bytes: Buffer) => {
    received += bytes.length;
    witness?.read(bytes);
  });
  answer.on("end", () => witness?.end({ outcome: "complete" }));
  answer.on("error", () => {
    // What a slow client has not yet taken is still owed to it.
    answer.unpipe(response);
    for (let rest = answer.read(); rest !== null; rest = answer.read()) response.write(rest);
    witness?.end(cutAfter(received));
    cut(response);
  });
}
