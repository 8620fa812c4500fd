import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { apiOfUrl, readRequest } from "../core/apis";
import { writeModels } from "../core/apis/models";
import type { Exchange } from "../core/exchange/model";
import type { Header } from "../core/http";
import { asObject, nestsTooDeeply } from "../core/json/values";
import { Redactor } from "../core/redact/redactor";
import { RequestMatcher } from "../core/replay/matcher";
import type { RecordedResponse } from "../core/replay/response";
import { corsHeadersOf, preflightOf, readRecordedResponse } from "../core/replay/response";
import type { ExchangeStore } from "../core/store/store";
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
export async function startReplay(store: ExchangeStore, options: ReplayOptions): Promise<LoopbackServer> {
  const { matcher, models, corsHeaders, preflightId } = await indexTrace(store);
  const neighbour = async (id: number): Promise<Exchange | undefined> =>
    id >= 0 && id < store.count ? store.get(id) : undefined;

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const now = startStopwatch();
    const { method, url = "" } = request;
    if (method === "OPTIONS") {
      const asked = request.headers["access-control-request-headers"];
      const head = preflightId !== undefined && preflightOf(await store.get(preflightId), asked);
      if (head) return void response.writeHead(head.status, head.headers.flat()).end();
    }
    if (method === "GET" && /\/models\/?(\?|$)/.test(url)) {
      for (const [name, value] of corsHeaders) response.appendHeader(name, value);
      return sendJson(response, 200, writeModels([...models].map(([id, contextLength]) => ({ id, contextLength }))));
    }
    const headers = headersOf(request);
    // The trace's requests are redacted, so this one must be too.
    const { json } = new Redactor({ method, url, headers, body: decodeBody(await buffer(request), headers) });
    const body = nestsTooDeeply(json) ? {} : asObject(json);
    const api = method === "POST" ? apiOfUrl(url) : undefined;
    const id = api && matcher.take(api, readRequest(body, url));
    if (id === undefined) {
      const routes = matcher.apis.map(({ route }) => route);
      return sendError(response, 404, `This trace has responses only for POST to ${routes.join(" and ")}.`);
    }
    options.onServe?.(id);
    const answer = await readRecordedResponse(await store.get(id), await neighbour(id - 1), await neighbour(id + 1));
    return play(answer, response, (time) => (options.keepsPace ? time - now() : 0));
  }

  return serveOnLoopback(options.port, matcher.apis, (request, response) =>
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

interface TraceIndex {
  matcher: RequestMatcher;
  /** Context lengths by model. */
  models: Map<string, number | undefined>;
  corsHeaders: Header[];
  /** The exchange that best shows how a CORS preflight was answered. */
  preflightId?: number;
}

async function indexTrace(store: ExchangeStore): Promise<TraceIndex> {
  const matcher = new RequestMatcher();
  const models: TraceIndex["models"] = new Map();
  let corsHeaders: Header[] | undefined;
  let recorded: number | undefined;
  let implied: number | undefined;
  for (let id = 0; id < store.count; id++) {
    const exchange = await store.get(id);
    if (!exchange.ending) continue;
    matcher.add(id, exchange);
    models.set(exchange.request?.model || exchange.model || "replay", exchange.contextLength);
    corsHeaders ??= corsHeadersOf(exchange);
    if (exchange.origin.preflight) recorded ??= id;
    else if (preflightOf(exchange)) implied ??= id;
  }
  return { matcher, models, corsHeaders: corsHeaders ?? [], preflightId: recorded ?? implied };
}
