import { apiOfRequest, apiOfUrl } from "../../apis";
import type { RequestRecord, ResponseHead } from "../../http";
import { asObject, parseJson } from "../../json/values";
import type { Ending } from "../types";
import type { PasteItem } from "./types";

/** What a paste shows of an HTTP call, apart from its body. */
export interface HttpCall {
  line: number;
  request?: RequestRecord;
  head?: ResponseHead;
  ending?: Ending;
  /** Something was left out between it and its body. */
  hasGap?: boolean;
}

type CallItem = Extract<PasteItem, { kind: "request" | "head" }>;

/** Gathers the call that the next answer belongs to. Where several are in flight, it pairs none. */
export class CallTracker {
  pending: HttpCall | undefined;
  private unanswered = 0;

  /** `onBodiless` gets a call that was answered, or failed, with no body in the paste. */
  constructor(private readonly onBodiless: (call: HttpCall) => void) {}

  add(item: CallItem): void {
    const { line } = item;
    if (item.kind === "head") {
      // A later head takes the place of a redirect's.
      this.pending = { line, ...this.pending, head: item.head };
      return;
    }
    const { origin, request } = item;
    if (origin !== "log") this.end();
    const earlier = this.pending?.request;
    if (origin === "wire")
      this.pending = { line, request: { ...request, url: earlier?.url ?? request.url, body: earlier?.body } };
    else if (!isApiRequest(request)) this.pending ??= { line, request };
    else if (!earlier?.body || earlier.body !== request.body) {
      this.unanswered++;
      this.pending = { line, request };
    }
  }

  /** The call for an answer that begins now. A logged request may be a later one's, unless the answer is seen to start. */
  take(isStart: boolean): HttpCall | undefined {
    const { pending: call, unanswered } = this;
    this.pending = undefined;
    this.unanswered = Math.max(0, unanswered - 1);
    if (!call?.request) return call;
    const isItsOwn = unanswered <= 1 && isApiRequest(call.request) && (isStart || call.request.url !== undefined);
    // The credentials are still wanted, to mask them wherever they are echoed.
    return isItsOwn
      ? call
      : { ...call, request: (call.head ?? call.request.headers) && { headers: call.request.headers } };
  }

  /** The pending call went to some other API, so a body that does not speak for itself is none of ours. */
  get isForeign(): boolean {
    const request = this.pending?.request;
    return request !== undefined && !isApiRequest(request);
  }

  end(): void {
    const { pending } = this;
    if (!pending?.head && !pending?.ending && !this.isForeign) return;
    if (this.isForeign || !pending?.request) this.pending = undefined;
    else this.onBodiless(this.take(true) as HttpCall);
  }
}

export function isApiRequest({ url = "", body = "" }: RequestRecord): boolean {
  return apiOfUrl(url) !== undefined || apiOfRequest(asObject(parseJson(body))) !== undefined;
}
