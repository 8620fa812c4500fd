import { crc32 } from "@exodus/bytes/crc.js";
import type { AssistantMessage, HistoryMessage } from "../apis/request";
import { messageOfChoice } from "../exchange/choice";
import type { Exchange, Turn } from "../exchange/model";
import { encodeUtf8 } from "../util/bytes";
import { assistantTurnIn, changesTo, normalize } from "./changes";

/** Some thousands of exchanges. A recording may run for days, so older ones are forgotten. */
const MAX_KEYS = 20_000;
/** Shorter ids, and those that count, such as `call_0` or `functions.read:1`, recur in other conversations. */
const UNIQUE_ID = /^[\w-]{16,}$/;

/** A response that a later request may continue. */
interface Parent {
  id: number;
  turn: Turn;
  /** Undefined where the trace does not hold all of the response. */
  message?: AssistantMessage;
  /** The API and the model that it was asked of. */
  target: string;
}

/** The history up to one of its inputs, which is where an earlier request may have ended. */
interface Prefix {
  fingerprint: string;
  length: number;
}

/** Finds the exchange that each new request continues, in time linear in the request's size. */
export class Conversations {
  private count = 0;
  private readonly byKey = new Map<string, Parent>();
  /** Exchanges whose responses are not indexed yet, with the fingerprints of their requests. */
  private readonly waiting: { id: number; exchange: Exchange; fingerprint: string }[] = [];

  place(id: number, exchange: Exchange): Turn | undefined {
    const { history, storedState } = exchange.request ?? {};
    if (!history) return undefined;
    this.indexResponses();
    // Clients rewrite instructions freely.
    const messages = history.filter(({ role }) => role !== "system");
    const prefixes = prefixesOf(messages);
    // A request that leans on stored state shows only the end of its history.
    this.waiting.push({ id, exchange, fingerprint: storedState ? "" : (prefixes.at(-1)?.fingerprint ?? "") });

    const { responseId, conversationId } = storedState ?? {};
    const stored = this.find(responseId ? [`response ${responseId}`] : conversationKeys(conversationId));
    const { parent, added } = stored ? { parent: stored, added: [] } : this.findParent(messages, prefixes);
    if (!parent) return { conversation: ++this.count, number: 1, changes: [] };
    const changes =
      parent.message && !storedState ? changesTo(expectedOf(parent.message, parent.target, exchange), added) : [];
    return { conversation: parent.turn.conversation, number: parent.turn.number + 1, parent: parent.id, changes };
  }

  /** The latest response that the history holds. Where the history was trimmed, a call's id still shows it. */
  private findParent(messages: HistoryMessage[], prefixes: Prefix[]): { parent?: Parent; added: HistoryMessage[] } {
    for (let at = prefixes.length - 2; at >= 0; at--) {
      const { fingerprint, length } = prefixes[at] as Prefix;
      const parent = this.find(
        lookupKeys(assistantTurnIn(messages.slice(length, prefixes[at + 1]?.length)), fingerprint),
      );
      if (parent) return { parent, added: messages.slice(length) };
    }
    return { added: [] };
  }

  private find(keys: string[]): Parent | undefined {
    return keys.map((key) => this.byKey.get(key)).find(Boolean);
  }

  private indexResponses(): void {
    for (const entry of this.waiting.splice(0)) {
      const { exchange, fingerprint } = entry;
      const { ending, output, request, turn } = exchange;
      // A client may go on as soon as it has the finish reason.
      if (!ending && !output.allFinished) {
        this.waiting.push(entry);
        continue;
      }
      if (!turn || output.choiceCount === 0) continue;
      const parent = { id: entry.id, turn, target: targetOf(exchange) };
      const isComplete = output.allFinished && !exchange.hasGaps && !exchange.hasLost("characters");
      this.index([`response ${exchange.id}`, ...conversationKeys(request?.storedState?.conversationId)], parent);
      // Of several choices, the first is the likeliest to be continued, and so is indexed last.
      for (const message of output.choices.map(messageOfChoice).reverse())
        this.index(lookupKeys(message, fingerprint), isComplete ? { ...parent, message } : parent);
    }
  }

  private index(keys: string[], parent: Parent): void {
    for (const key of keys) {
      this.byKey.delete(key);
      this.byKey.set(key, parent);
    }
    for (const oldest of this.byKey.keys()) {
      if (this.byKey.size <= MAX_KEYS) break;
      this.byKey.delete(oldest);
    }
  }
}

/** Only users' and tools' words count: what the client makes of the model's is the very thing in question. */
function prefixesOf(messages: readonly HistoryMessage[]): Prefix[] {
  const prefixes: Prefix[] = [];
  let checksum = 0;
  let size = 0;
  for (const [at, message] of messages.entries()) {
    if (message.role === "assistant") continue;
    checksum = (Math.imul(checksum, 31) + crc32(encodeUtf8(message.text))) >>> 0;
    size += message.text.length;
    prefixes.push({ fingerprint: `${prefixes.length} ${size} ${checksum}`, length: at + 1 });
  }
  return prefixes;
}

/** The surest first. Retries share a fingerprint, so the response itself tells which one was continued. */
function lookupKeys({ content, calls }: AssistantMessage, fingerprint: string): string[] {
  const id = calls[0]?.id ?? "";
  const byId = UNIQUE_ID.test(id) ? [`call ${id}`] : [];
  if (fingerprint === "") return byId;
  const words = crc32(encodeUtf8(normalize(content + calls.map((call) => call.name + call.arguments).join(""))));
  return [
    `${fingerprint} ${words} ${id}`,
    ...byId,
    `${fingerprint} ${words}`,
    `${fingerprint} call ${id}`,
    fingerprint,
  ];
}

function conversationKeys(id = ""): string[] {
  return id === "" ? [] : [`conversation ${id}`];
}

function targetOf({ request }: Exchange): string {
  return `${request?.api.id} ${request?.model}`;
}

/** What a request should send back of a message. Signatures hold only for the model that made them. */
function expectedOf(message: AssistantMessage, target: string, next: Exchange): AssistantMessage {
  return {
    ...message,
    signatures: target === targetOf(next) ? message.signatures : [],
    reasoningFields: target === targetOf(next) ? message.reasoningFields : [],
    calls: next.api.hasOptionalCallIds ? message.calls.map((call) => ({ ...call, id: "" })) : message.calls,
  };
}
