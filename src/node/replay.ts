import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { apiOfUrl, readRequest } from "../core/apis";
import { writeModels } from "../core/apis/models";
import type { Exchange } from "../core/exchange/model";
import { asObject, parseJson } from "../core/json/values";
import { RequestMatcher } from "../core/replay/matcher";
import type { RecordedResponse } from "../core/replay/response";
import { corsHeadersOf, preflightOf, readRecordedResponse } from "../core/replay/response";
import { decodeBody } from "../core/trace/decompress";
import { describeError } from "../core/util/errors";
import { headersOf, startStopwatch } from "./http";
import { cut, type LoopbackServer, sendError, sendJson, serveOnLoopback } from "./loopback";

export interface ReplayOptions {
  port: number;
  /** Waits as long as the server did, where the trace has times. */
  keepsPace?: boolean;
  /** `index` is the exchange's place in the trace, from 0. */
  onServe?(index: number): void;
  onProblem(message: string): void;
}

/** Serves a trace's answers again. It never connects to anything. */
export function startReplay(exchanges: readonly Exchange[], options: ReplayOptions): Promise<LoopbackServer> {
  const matcher = new RequestMatcher(exchanges);

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const now = startStopwatch();
    const { method, url = "" } = request;
    if (method === "OPTIONS") {
      const asked = request.headers["access-control-request-headers"];
      const recorded = exchanges.find(({ origin }) => origin.preflight) ?? exchanges.find((each) => preflightOf(each));
      const head = recorded && preflightOf(recorded, asked);
      if (head) return void response.writeHead(head.status, head.headers.flat()).end();
    }
    if (method === "GET" && /\/models\/?(\?|$)/.test(url)) {
      for (const [name, value] of exchanges[0] ? corsHeadersOf(exchanges[0]) : []) response.appendHeader(name, value);
      return sendJson(response, 200, modelList(exchanges));
    }
    const body = asObject(parseJson(decodeBody(await buffer(request), headersOf(request))));
    const api = method === "POST" ? apiOfUrl(url) : undefined;
    const exchange = api && matcher.take(api, readRequest(body, url));
    if (!exchange) {
      const routes = new Set(exchanges.map((each) => each.api.route));
      return sendError(response, 404, `This trace has responses only for POST to ${[...routes].join(" and ")}.`);
    }
    const index = exchanges.indexOf(exchange);
    options.onServe?.(index);
    const answer = await readRecordedResponse(exchange, exchanges[index - 1], exchanges[index + 1]);
    return play(answer, response, (time) => (options.keepsPace ? time - now() : 0));
  }

  return serveOnLoopback(
    options.port,
    exchanges.map(({ api }) => api),
    (request, response) =>
      serve(request, response).catch((error) => {
        if (response.destroyed) return;
        const message = `The answer could not be replayed: ${describeError(error)}`;
        options.onProblem(message);
        if (response.headersSent) cut(response);
        else sendError(response, 500, message);
      }),
  );
}

async function play(
  { head, chunks, isTruncated }: RecordedResponse,
  response: ServerResponse,
  msUntil: (time: number) => number,
): Promise<void> {
  const left = new AbortController();
  const { signal } = left;
  response.on("close", () => left.abort());
  const reach = async (time: number): Promise<void> => {
    const wait = msUntil(time);
    if (wait >= 1) await setTimeout(wait, undefined, { signal });
    signal.throwIfAborted();
  };
  if (head) {
    await reach(head.time);
    response.sendDate = false;
    response.writeHead(head.status, head.headers.flat()).flushHeaders();
    for await (const { time, bytes } of chunks) {
      await reach(time);
      // Writes of one tick would leave as one packet.
      await new Promise((resolve) => response.write(bytes, resolve));
    }
  }
  if (isTruncated) cut(response);
  else response.end();
}

function modelList(exchanges: readonly Exchange[]): object {
  const lengths = new Map(exchanges.map((each) => [each.request?.model || each.model || "replay", each.contextLength]));
  return writeModels([...lengths].map(([id, contextLength]) => ({ id, contextLength })));
}
