import { crc32 } from "@exodus/bytes/crc.js";
import type { Api } from "../apis/adapter";
import { lastUserTextOf, type ModelRequest } from "../apis/request";
import type { Exchange } from "../exchange/model";
import { isObject } from "../json/values";
import { encodeUtf8 } from "../util/bytes";

interface Candidate {
  id: number;
  api: Api;
  keys: unknown[];
  timesServed: number;
}

/** Chooses the exchange for a request: the most alike, and of equals each in turn. It holds no exchange in memory. */
export class RequestMatcher {
  private readonly entries: Candidate[] = [];

  get apis(): Api[] {
    return [...new Set(this.entries.map(({ api }) => api))];
  }

  add(id: number, { api, request, stream }: Exchange): void {
    this.entries.push({ id, api, keys: request ? keysOf(request, stream) : [stream], timesServed: 0 });
  }

  /** Returns the exchange's id. */
  take(api: Api, asked: ModelRequest): number | undefined {
    let candidates = this.entries.filter((candidate) => candidate.api === api);
    if (candidates.length === 0) return undefined;
    for (const [at, key] of keysOf(asked).entries()) {
      const alike = candidates.filter(({ keys }) => keys[at] === key);
      if (alike.length > 0) candidates = alike;
    }
    const chosen = candidates.reduce((least, each) => (each.timesServed < least.timesServed ? each : least));
    chosen.timesServed++;
    return chosen.id;
  }
}

/** Ever closer likenesses. Each narrows the choice, unless it would leave none. */
function keysOf(request: ModelRequest, stream?: boolean): unknown[] {
  const sortMembers = (_: string, value: unknown): unknown =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return [
    request.stream ?? stream,
    crc32(encodeUtf8(lastUserTextOf(request))),
    request.history?.length ?? -1,
    crc32(encodeUtf8(JSON.stringify(request.history ?? request.prompts))),
    request.model,
    crc32(encodeUtf8(JSON.stringify(request.body, sortMembers))),
  ];
}
