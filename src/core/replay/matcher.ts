import type { Api } from "../apis/adapter";
import { lastUserTextOf, type ModelRequest } from "../apis/request";
import type { Exchange } from "../exchange/model";
import { jsonEqual } from "../json/values";

/** Ever closer likenesses. Each narrows the choice, unless it would leave none. */
const LIKENESSES: readonly ((exchange: Exchange, asked: ModelRequest) => boolean)[] = [
  ({ request, stream }, asked) => (request?.stream ?? stream) === (asked.stream ?? stream),
  ({ request }, asked) => request !== undefined && lastUserTextOf(request) === lastUserTextOf(asked),
  ({ request }, asked) => request !== undefined && request.history?.length === asked.history?.length,
  ({ request }, asked) => jsonEqual(request?.body, asked.body),
];

/** Chooses the exchange for a request: the most alike, and of equals each in turn, round and round. */
export class RequestMatcher {
  private readonly timesServed = new Map<Exchange, number>();

  constructor(private readonly exchanges: readonly Exchange[]) {}

  take(api: Api, asked: ModelRequest): Exchange | undefined {
    let candidates = this.exchanges.filter((exchange) => exchange.api === api);
    if (candidates.length === 0) return undefined;
    for (const isAlike of LIKENESSES) {
      const alike = candidates.filter((exchange) => isAlike(exchange, asked));
      if (alike.length > 0) candidates = alike;
    }
    const served = (exchange: Exchange): number => this.timesServed.get(exchange) ?? 0;
    const chosen = candidates.reduce((least, exchange) => (served(exchange) < served(least) ? exchange : least));
    this.timesServed.set(chosen, served(chosen) + 1);
    return chosen;
  }
}
