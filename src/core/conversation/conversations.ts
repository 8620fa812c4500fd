import { crc32 } from "@exodus/bytes/crc.js";
import type { Exchange } from "../exchange/exchange";
import type { Turn } from "../exchange/turn";
import { asObject, asText } from "../json/values";
import type { RequestFacts } from "../protocol/request";
import { encodeUtf8 } from "../util/bytes";
import { changesTo, echoIn, folded } from "./changes";
import { type Entry, entriesOf, type Said, saidIn } from "./history";

/** Some thousands of exchanges. A recording may run for days, so older ones are forgotten. */
const MAX_CLUES = 20_000;
/** Shorter ids, and those that count, such as `call_0` or `functions.read:1`, recur in other conversations. */
const UNIQUE_ID = /^[\w-]{16,}$/;

/** An answer that a later request may continue. */
interface Earlier {
  turn: Turn;
  /** Undefined where the trace does not hold all of the answer. */
  said?: Said;
}

/** The history up to one of its inputs, which is where an earlier request may have ended. */
interface Prefix {
  fingerprint: string;
  length: number;
}

/** Finds the exchange that each new request continues, in time linear in the request's size. */
export class Conversations {
  private count = 0;
  private readonly byClue = new Map<string, Earlier>();
  /** Exchanges not yet filed under their answers, with the fingerprints of their requests. */
  private readonly unfiled: [Exchange, string][] = [];

  place(exchange: Exchange): Turn | undefined {
    const { request, dialect } = exchange;
    if (!request || dialect.api === "completions") return undefined;
    this.fileAnswers();
    const entries = entriesOf(request.body);
    const prefixes = prefixesOf(entries);
    // A request that leans on stored state shows only the end of its history.
    this.unfiled.push([exchange, request.usesStoredState ? "" : (prefixes.at(-1)?.fingerprint ?? "")]);

    const stored = this.firstOf(storedClues(request));
    const { earlier, added } = stored ? { earlier: stored, added: [] } : this.continued(entries, prefixes);
    if (!earlier) return { conversation: ++this.count, number: 1, changes: [] };
    const { turn, said } = earlier;
    const changes = said && !request.usesStoredState ? changesTo(said, added) : [];
    return { conversation: turn.conversation, number: turn.number + 1, changes };
  }

  /** The latest answer that the history holds. Where the history was trimmed, a call's id still shows it. */
  private continued(entries: Entry[], prefixes: Prefix[]): { earlier?: Earlier; added: Entry[] } {
    for (let at = prefixes.length - 2; at >= 0; at--) {
      const { fingerprint, length } = prefixes[at] as Prefix;
      const echo = echoIn(entries.slice(length, prefixes[at + 1]?.length));
      const earlier = this.firstOf(cluesTo(echo, fingerprint));
      if (earlier) return { earlier, added: entries.slice(length) };
    }
    return { added: [] };
  }

  private firstOf(clues: string[]): Earlier | undefined {
    return clues.map((clue) => this.byClue.get(clue)).find(Boolean);
  }

  private fileAnswers(): void {
    for (const [exchange, fingerprint] of this.unfiled.splice(0)) {
      const { ending, answer, request, turn, id } = exchange;
      // A client may go on as soon as it has the finish reason.
      if (!ending && !answer.allFinished) {
        this.unfiled.push([exchange, fingerprint]);
        continue;
      }
      if (!turn || !request || answer.choiceCount === 0) continue;
      const earlier = { turn };
      const isWhole = answer.allFinished && !exchange.hasGaps && !exchange.hasLost("characters");
      this.file([`response ${id}`, ...conversationClue(request)], earlier);
      // Of several choices, the first is the likeliest to be continued, and so is filed last.
      for (const said of answer.choices.map(saidIn).reverse())
        this.file(cluesTo(said, fingerprint), isWhole ? { ...earlier, said } : earlier);
    }
  }

  private file(clues: string[], earlier: Earlier): void {
    for (const clue of clues) {
      this.byClue.delete(clue);
      this.byClue.set(clue, earlier);
    }
    for (const oldest of this.byClue.keys()) {
      if (this.byClue.size <= MAX_CLUES) break;
      this.byClue.delete(oldest);
    }
  }
}

/** Only users' and tools' words count: what the client makes of the model's is the very thing in question. */
function prefixesOf(entries: readonly Entry[]): Prefix[] {
  const prefixes: Prefix[] = [];
  let checksum = 0;
  let size = 0;
  for (const [at, entry] of entries.entries()) {
    if (entry.from === "model") continue;
    checksum = (Math.imul(checksum, 31) + crc32(encodeUtf8(entry.text))) >>> 0;
    size += entry.text.length;
    prefixes.push({ fingerprint: `${prefixes.length} ${size} ${checksum}`, length: at + 1 });
  }
  return prefixes;
}

/** The surest first. Retries share a fingerprint, so the answer itself tells which one was continued. */
function cluesTo({ content, calls }: Said, fingerprint: string): string[] {
  const id = calls[0]?.id ?? "";
  const byId = UNIQUE_ID.test(id) ? [`call ${id}`] : [];
  if (fingerprint === "") return byId;
  const words = crc32(encodeUtf8(folded(content + calls.map((call) => call.name + call.arguments).join(""))));
  return [
    `${fingerprint} ${words} ${id}`,
    ...byId,
    `${fingerprint} ${words}`,
    `${fingerprint} call ${id}`,
    fingerprint,
  ];
}

function storedClues(request: RequestFacts): string[] {
  const previous = asText(request.body.previous_response_id);
  return previous === "" ? conversationClue(request) : [`response ${previous}`];
}

function conversationClue({ body: { conversation } }: RequestFacts): string[] {
  const id = asText(asObject(conversation).id ?? conversation);
  return id === "" ? [] : [`conversation ${id}`];
}
