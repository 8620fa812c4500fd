import { once } from "node:events";
import type { RequestListener, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Api } from "../core/apis/adapter";
import { errorPayload } from "../core/apis/errors";
import { messageOf, UserError } from "../core/util/errors";
import { MAX_HEAD_BYTES } from "./http";

export interface LoopbackServer {
  /** The base URL to give an SDK. */
  url: string;
  /** The variables that point SDKs at it. */
  environment: Record<string, string>;
  /** Cuts the connections that are still open. */
  close(): Promise<void>;
}

/** `host` may have any port: a forwarded one differs from ours. */
export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i.test(host);
}

/** Port 0 takes any that is free. `apis` are those that it is known to serve, beside OpenAI's. */
export async function serveOnLoopback(
  port: number,
  apis: readonly (Api | undefined)[],
  handle: RequestListener,
): Promise<LoopbackServer> {
  const { createServer } = await import("node:http");
  // An idle connection that we closed could meet the client's next request on its way.
  const server = createServer(
    { requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: MAX_HEAD_BYTES },
    (request, response) => {
      // A web page can point a name of its own at 127.0.0.1.
      if (!isLoopback(request.headers.host ?? "")) sendError(response, 403, "Only requests to localhost are served.");
      else if (request.url?.startsWith("/")) handle(request, response);
      else sendError(response, 400, "This is no proxy. Give its address to the client as the base URL.");
    },
  );
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (error) {
    const isTaken = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
    throw new UserError(isTaken ? `Port ${port} is in use.` : `Port ${port} cannot be used: ${messageOf(error)}`);
  }
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const others = apis.flatMap((api) => (api?.baseUrlVariable ? [[api.baseUrlVariable, origin]] : []));
  return {
    url: `${origin}/v1`,
    environment: { OPENAI_BASE_URL: `${origin}/v1`, ...Object.fromEntries(others) },
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

export function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

export function sendError(response: ServerResponse, status: number, message: string): void {
  sendJson(response, status, errorPayload(message));
}

/** Sends all that was written, then closes the connection with the body unfinished. */
export function cut(response: ServerResponse): void {
  if (response.headersSent) response.flushHeaders();
  response.socket?.destroySoon();
}
