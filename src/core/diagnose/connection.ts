import type { Exchange } from "../exchange/exchange";
import type { Endpoint } from "../net/endpoint";
import { send } from "../net/send";
import type { LiveTrace } from "../trace/live";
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
  endpoint: Endpoint;
  trace: Pick<LiveTrace, "nextExchange">;
  /** The list that `trace` fills. Results name an exchange by its index here. */
  exchanges: readonly Exchange[];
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
  const { endpoint, trace, exchanges, contextLength, signal } = connection;
  const onRecord = trace.nextExchange();
  let index = 0;
  await send({ endpoint, body, contextLength, signal }, (record) => {
    onRecord(record);
    // Others may use the same trace while this answer arrives.
    if (record.type === "request") index = exchanges.length - 1;
  });
  const exchange = exchanges[index] as Exchange;
  if (!exchange.response && !signal?.aborted) throw new UserError(exchange.ending?.message ?? "No answer came.");
  return { index, exchange };
}

/** The server's own words for a failure, after the HTTP status if that is one. */
export function failureOf({ flaws, refused, response }: Exchange): string | undefined {
  const said = flaws.get("server-error")?.detail;
  return refused ? `HTTP ${response?.status}${said ? `: ${said}` : ""}` : said;
}
