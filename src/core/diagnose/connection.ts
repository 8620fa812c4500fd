import type { Api } from "../apis/adapter";
import type { Exchange } from "../exchange/model";
import type { JsonObject } from "../json/values";
import type { ExchangeStore } from "../store/store";
import { UserError } from "../util/errors";

export interface Progress {
  /** Requests answered so far. */
  done: number;
  total: number;
  /** What is being sent now. */
  label: string;
}

/** Where a diagnosis sends its requests, and where their exchanges go. */
export interface Connection {
  /** Sends a request into the trace, and returns the exchange's id. */
  send(body: string, signal?: AbortSignal): Promise<number>;
  /** Posts to a route that lies beside `/v1`, outside the trace. A server that lacks the route gives `{}`. */
  askServer(route: string, body: JsonObject): Promise<JsonObject>;
  /** The API that a request body would be sent to. */
  apiFor(body: string): Api;
  /** The store that `send` fills. */
  store: ExchangeStore;
  contextLength?: number;
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

export interface Sent {
  index: number;
  exchange: Exchange;
}

/** Sends one request and waits for its end. Throws a UserError if the server could not be reached. */
export async function ask(connection: Connection, body: string): Promise<Sent> {
  const { store, signal } = connection;
  const index = await connection.send(body, signal);
  const exchange = await store.get(index);
  if (!exchange.response && !signal?.aborted) throw new UserError(exchange.ending?.message ?? "No answer came.");
  return { index, exchange };
}

/** The server's own words for a failure, after the HTTP status if that is one. */
export function failureOf({ flaws, refused, response }: Exchange): string | undefined {
  const said = flaws.get("server-error")?.detail;
  return refused ? `HTTP ${response?.status}${said ? `: ${said}` : ""}` : said;
}
