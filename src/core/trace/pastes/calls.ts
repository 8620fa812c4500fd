import { apiOfRequest, apiOfUrl } from "../../apis";
import type { RequestRecord, ResponseHead } from "../../http";
import { asObject, type JsonObject, parseJson } from "../../json/values";
import type { Ending } from "../types";
import type { PasteItem } from "./types";

/** What a paste shows of an HTTP call, apart from its body. */
export interface HttpCall {
  line: number;
  request?: RequestRecord;
  parsedBody?: JsonObject;
  head?: ResponseHead;
  ending?: Ending;
  /** Something was left out between it and its body. */
  hasGap?: boolean;
  /** The id that a log gives it. */
  requestId?: string;
  isFromHistory?: boolean;
  /** Its request is known to be one of a supported API. */
  isOfApi?: boolean;
}

/** Past either limit, the oldest request that awaits its answer is forgotten. */
const MAX_WAITING = { count: 4096, characters: 32_000_000 };

type CallItem = Extract<PasteItem, { kind: "request" | "head" }>;

/** Gathers the call that the next answer belongs to. Of several in flight, it pairs only those with an id. */
export class CallTracker {
  pending: HttpCall | undefined;
  private unanswered = 0;
  /** The unanswered requests by their ids. One without a request stands for several that share an id. */
  private readonly waiting = new Map<string, HttpCall>();
  private waitingCharacters = 0;

  /** `onBodiless` gets a call that was answered, or failed, with no body in the paste. */
  constructor(private readonly onBodiless: (call: HttpCall) => void) {}

  add(item: CallItem): void {
    const { line } = item;
    if (item.kind === "head") {
      // A later head takes the place of a redirect's.
      this.pending = { line, ...this.pending, head: item.head };
      return;
    }
    const { origin, request, requestId } = item;
    if (origin !== "log") this.end();
    const earlier = this.pending?.request;
    if (origin === "wire")
      this.pending = { line, request: { ...request, url: earlier?.url ?? request.url, body: earlier?.body } };
    else if (origin === "command" && !isApiRequest(request)) this.pending ??= { line, request };
    else if (!earlier?.body || earlier.body !== request.body || isOtherId(requestId, this.pending)) {
      this.unanswered++;
      this.pending = { line, request, parsedBody: item.shared?.value, requestId, isOfApi: true };
      if (requestId !== undefined) this.wait(requestId, this.pending);
    }
  }

  /** The call for an answer that begins now. A logged request may be a later one's, unless the answer is seen to start. */
  take(isStart: boolean, requestId?: string): HttpCall | undefined {
    const { pending: call, unanswered } = this;
    this.pending = undefined;
    this.unanswered = Math.max(0, unanswered - 1);
    const named = this.stopWaiting(requestId ?? (unanswered <= 1 ? call?.requestId : undefined));
    if (named?.request && isStart) return { ...call, ...named };
    if (!call?.request) return call;
    const isOnly = unanswered <= 1 && !isOtherId(requestId, call);
    const isItsOwn = isOnly && !isForeignCall(call) && (isStart || call.request.url !== undefined);
    // The credentials are still wanted, to mask them wherever they are echoed.
    return isItsOwn
      ? call
      : { ...call, request: (call.head ?? call.request.headers) && { headers: call.request.headers } };
  }

  get waitingLines(): number[] {
    return Array.from(this.waiting.values(), ({ line }) => line);
  }

  /** The pending call went to some other API, so a body that does not speak for itself is none of ours. */
  get isForeign(): boolean {
    return this.pending !== undefined && isForeignCall(this.pending);
  }

  end(): void {
    const { pending } = this;
    if (!pending?.head && !pending?.ending && !this.isForeign) return;
    if (this.isForeign || !pending?.request) this.pending = undefined;
    else this.onBodiless(this.take(true) as HttpCall);
  }

  private wait(id: string, call: HttpCall): void {
    const earlier = this.stopWaiting(id);
    const kept = earlier && earlier.request?.body !== call.request?.body ? { line: call.line } : call;
    this.waiting.set(id, kept);
    this.waitingCharacters += sizeOf(kept);
    while (this.waiting.size > MAX_WAITING.count || this.waitingCharacters > MAX_WAITING.characters)
      this.stopWaiting(this.waiting.keys().next().value);
  }

  private stopWaiting(id: string | undefined): HttpCall | undefined {
    const call = id === undefined ? undefined : this.waiting.get(id);
    if (!call) return undefined;
    this.waiting.delete(id as string);
    this.waitingCharacters -= sizeOf(call);
    return call;
  }
}

function isForeignCall({ request, isOfApi }: HttpCall): boolean {
  return request !== undefined && !(isOfApi ?? isApiRequest(request));
}

function sizeOf({ request }: HttpCall): number {
  return request?.body?.length ?? 0;
}

function isOtherId(id: string | undefined, call: HttpCall | undefined): boolean {
  return id !== undefined && call?.requestId !== undefined && id !== call.requestId;
}

export function isApiRequest({ url = "", body = "" }: RequestRecord): boolean {
  return apiOfUrl(url) !== undefined || apiOfRequest(asObject(parseJson(body))) !== undefined;
}
