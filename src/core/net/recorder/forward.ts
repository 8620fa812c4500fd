import type { IncomingMessage, ServerResponse } from "node:http";
import { endToEnd } from "../../trace/headers";
import type { Ending, Header, ResponseHead } from "../../trace/types";
import { explainConnectionFailure, headersOf, type Requester } from "../http";
import { answerError, cut } from "../loopback";
import { cutAfter } from "../tap";

/** Told of each step of an exchange once it has been passed on. `end` may be called again; the first call counts. */
export interface Witness {
  upload(bytes: Buffer): void;
  uploaded(): void;
  respond(head: ResponseHead): void;
  read(bytes: Buffer): void;
  end(ending: Ending): void;
}

export interface Destination {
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
export function forward(
  request: IncomingMessage,
  response: ServerResponse,
  { upstream, open, path, headers }: Destination,
  witness?: Witness,
): void {
  // Node.js would send a chunked GET or DELETE body with no framing at all.
  const framing: Header[] = request.headers["transfer-encoding"] ? [["Transfer-Encoding", "chunked"]] : [];
  const outgoing = open({ method: request.method, path }, [...headers, ...framing]);
  request.pipe(outgoing);
  if (witness) request.on("data", (bytes) => witness.upload(bytes)).on("end", () => witness.uploaded());

  response.on("close", () => {
    if (response.writableFinished) return;
    witness?.end({ outcome: "cancelled" });
    outgoing.destroy();
  });

  outgoing.on("error", (error) => {
    // An upload that nobody reads would stall the client before it sees the answer.
    request.resume();
    if (response.headersSent || response.destroyed) return;
    const message = explainConnectionFailure(error, upstream);
    answerError(response, 502, message);
    witness?.end({ outcome: "failed", message });
  });

  outgoing.on("response", (answer) => {
    const head = { status: answer.statusCode ?? 0, headers: headersOf(answer) };
    let received = 0;
    try {
      response.sendDate = false;
      response.writeHead(head.status, answer.statusMessage, endToEnd(head.headers).flat());
    } catch (error) {
      // Node.js reads some heads that it refuses to write, such as a status below 100.
      response.statusMessage = "Bad Gateway";
      outgoing.emit("error", error);
      outgoing.destroy();
      return;
    }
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
  });
}
