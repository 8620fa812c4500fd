import { likelyApiOf } from "../../apis";
import { DONE } from "../../apis/members";
import { asObject, parseJson } from "../../json/values";

const MAX_IDS = 256;
/** The members of the events that may name their response. */
const NAMES_RESPONSE = /"(?:choices|response|responseId)"\s*:/;

/** Notices when one response's id comes back after another's, as in the output of requests that ran at once. */
export class InterleavingDetector {
  private readonly counts = new Map<string, number>();
  private id = "";
  private quotedId = "";
  /** Where the id stood in the latest payload, and whether its count no longer matters. */
  private offset = 0;
  private isSettled = false;

  /** Returns whether the payloads so far interleave. */
  add(data: string): boolean {
    // Nearly every event leaves here.
    if (this.isSettled && data.indexOf(this.quotedId, this.offset) >= 0) return false;
    // Some servers use an id again once its response has ended.
    if (data === DONE && this.counts.size === 1) this.counts.clear();
    this.isSettled = false;
    const id = this.id !== "" && data.includes(this.quotedId) ? this.id : responseIdIn(data);
    if (id === "") return false;
    const count = this.counts.get(id) ?? 0;
    // One stray id within a response is the server's fault.
    if (id !== this.id && count > 0 && (this.counts.get(this.id) ?? 0) > 1) return true;
    this.counts.set(id, count + 1);
    if (this.counts.size > MAX_IDS) this.counts.delete(this.counts.keys().next().value as string);
    if (id !== this.id) [this.id, this.quotedId] = [id, JSON.stringify(id)];
    this.offset = Math.max(0, data.indexOf(this.quotedId));
    this.isSettled = count > 0;
    return false;
  }
}

function responseIdIn(data: string): string {
  if (!data.includes('"id"') && !data.includes('"responseId"')) return "";
  const payload = asObject(NAMES_RESPONSE.test(data) && parseJson(data));
  const info = likelyApiOf(payload)?.describe(payload);
  return info && info.isChunk !== false ? info.id : "";
}
