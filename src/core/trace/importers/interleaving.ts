import { likelyApiOf } from "../../apis";
import { DONE } from "../../apis/members";
import { asObject, parseJson } from "../../json/values";

const MAX_IDS = 256;
/** A pattern is several times quicker than `includes`, which stops at every quote. */
const ID_MEMBER = /"(?:id|responseId)"/;
/** The members of the events that may name their response. */
const NAMES_RESPONSE = /"(?:choices|response|responseId)"\s*:/;

/** Notices when one response's id comes back after another's, as in the output of requests that ran at once. */
export class InterleavingDetector {
  private readonly counts = new Map<string, number>();
  private id = "";
  private quotedId = "";
  /** How many payloads have had the latest id. `counts` has the same for the earlier ids. */
  private run = 0;

  /** Returns whether the payloads so far interleave. */
  add(data: string): boolean {
    // Nearly every event leaves here.
    if (this.id !== "" && data.includes(this.quotedId)) {
      this.run++;
      return false;
    }
    // Some servers use an id again once its response has ended.
    if (data === DONE && this.counts.size === 0) this.id = "";
    const id = responseIdIn(data);
    if (id === "" || id === this.id) return false;
    // One stray id within a response is the server's fault.
    if (this.counts.has(id) && this.run > 1) return true;
    if (this.id !== "") this.counts.set(this.id, this.run);
    if (this.counts.size > MAX_IDS) this.counts.delete(this.counts.keys().next().value as string);
    [this.id, this.quotedId, this.run] = [id, JSON.stringify(id), (this.counts.get(id) ?? 0) + 1];
    return false;
  }
}

function responseIdIn(data: string): string {
  if (!ID_MEMBER.test(data)) return "";
  const payload = asObject(NAMES_RESPONSE.test(data) && parseJson(data));
  const info = likelyApiOf(payload)?.describe(payload);
  return info && info.isChunk !== false ? info.id : "";
}
