import type { AssistantMessage, HistoryMessage, ModelRequest } from "../apis/request";
import { messageOfChoice } from "../exchange/choice";
import type { Exchange, Turn } from "../exchange/model";
import { NO_ITEMS } from "../json/values";
import { RecentMap } from "../util/recent-map";
import { assistantTurnIn, changesTo } from "./changes";
import { findCaller, findSummary, mayHandOver } from "./handover";
import type { Prefix } from "./lookup";
import { Inputs, keysOf } from "./lookup";
import type { Parent } from "./parent";
import {
  compactRequest,
  createParent,
  describePrevious,
  expectedOf,
  listAdded,
  requestOf,
  updateParent,
} from "./parent";
import { findRequestChange } from "./request-change";

/** Some thousands of exchanges. A recording may run for days, so older ones are forgotten. */
const MAX_KEYS = 16_000;
/** How many requests are kept to compare the next turn's with, and how many characters of them. */
const KEPT = { most: 2000, least: 4, characters: 24_000_000 };
/** How far back a sub-agent's caller or a summary is looked for. */
const HANDOVER_DISTANCE = 32;

/** A response that a request was found to continue. */
interface Match {
  parent: Parent;
  /** The choice that is continued, if the trace holds all of it. */
  message?: AssistantMessage;
}

/** What the keys of a response are made from. */
interface Unindexed {
  parent: Parent;
  prefix: Prefix | undefined;
  id: string;
  conversationId: string | undefined;
  messages: AssistantMessage[];
  isComplete: boolean;
}

/** Finds the exchange that each new request continues, in time linear in the request's size. */
export class Conversations {
  private count = 0;
  private readonly responses = new RecentMap<string, Match>(MAX_KEYS);
  /** Responses whose keys are not in `responses` yet. In a trace of lone questions, nothing ever asks for them. */
  private unindexed: Unindexed[] = [];
  /** By the fingerprint of their histories. */
  private readonly requests = new RecentMap<string, Parent>(KEPT.most);
  private recent: Parent[] = [];
  /** The id of the latest response that may hand over to another conversation. */
  private lastHandover = -1;
  /** Those that still hold their requests, oldest first. A turn that was continued is needed only for a retry. */
  private readonly holding = { open: new Map<number, Parent>(), continued: new Set<Parent>(), size: 0 };
  /** No id in `holding.open` is lower. A map is slow to give its first entry after many were deleted. */
  private firstOpen = 0;
  /** Exchanges that have not ended. */
  private readonly waiting: { parent: Parent; exchange: Exchange; prefix?: Prefix; isIndexed?: boolean }[] = [];

  place(id: number, exchange: Exchange): Turn | undefined {
    const { request } = exchange;
    if (!request?.history) return undefined;
    this.indexResponses();
    const inputs = new Inputs(request.history);
    // A request that relies on stored state shows only the end of its history.
    const prefix = request.storedState || inputs.count === 0 ? undefined : inputs.prefix();
    const twin = prefix && this.requests.get(prefix.all);
    const found = this.findParent(request, inputs);
    const turn = found ? this.continueTurn(found, exchange, twin) : this.startTurn(request, inputs, twin);
    const parent = createParent(id, turn, exchange);
    if (prefix) this.requests.set(prefix.all, parent);
    if (this.recent.push(parent) > HANDOVER_DISTANCE) compactRequest(this.recent.shift() as Parent);
    this.waiting.push({ parent, exchange, prefix, isIndexed: false });
    this.hold(parent);
    return turn;
  }

  /** The recent responses, unless none of them may hand over. */
  private get handovers(): readonly Parent[] {
    return (this.recent[0]?.id ?? 0) <= this.lastHandover ? this.recent : NO_ITEMS;
  }

  /** `twin` is the latest request with the same history. */
  private startTurn(request: ModelRequest, inputs: Inputs, twin: Parent | undefined): Turn {
    const lastAnswer = inputs.messages.findLastIndex(({ role }) => role === "assistant");
    const { question, results, resultCount } = listAdded(inputs.messages.slice(lastAnswer + 1));
    if (twin?.hasOutput === false && twin.turn.number === 1) {
      const { conversation, parent } = twin.turn;
      return { conversation, number: 1, parent, relation: "retry", changes: NO_ITEMS, question, results, resultCount };
    }
    const parent = findCaller(request, this.handovers)?.id;
    const relation = parent === undefined ? undefined : "sub-agent";
    return {
      conversation: ++this.count,
      number: 1,
      parent,
      relation,
      changes: NO_ITEMS,
      question,
      results,
      resultCount,
    };
  }

  private continueTurn(
    { parent, message, added }: Match & { added: HistoryMessage[] },
    exchange: Exchange,
    twin: Parent | undefined,
  ): Turn {
    const request = exchange.request as ModelRequest;
    const isStored = request.storedState !== undefined;
    const relation = !parent.isContinued ? undefined : twin?.turn.parent === parent.id ? "retry" : "branch";
    parent.isContinued = true;
    const earlier = requestOf(parent);
    if (this.holding.open.delete(parent.id)) this.holding.continued.add(parent);
    return {
      conversation: parent.turn.conversation,
      number: parent.turn.number + 1,
      parent: parent.id,
      relation,
      ...listAdded(added),
      changes: message && !isStored ? changesTo(expectedOf(message, parent.target, exchange), added) : [],
      change: isStored ? undefined : earlier ? findRequestChange(earlier, request) : null,
      previous: describePrevious(parent, exchange, added),
    };
  }

  /** The latest response that the request holds or names, and the history from that response on. */
  private findParent(request: ModelRequest, inputs: Inputs): (Match & { added: HistoryMessage[] }) | undefined {
    const { responseId, conversationId } = request.storedState ?? {};
    const stored = this.find(responseId ? [`response ${responseId}`] : listConversationKeys(conversationId));
    if (stored) return { ...stored, added: inputs.messages };
    let isLatest = true;
    for (let at = inputs.count - 1; at >= 0; at--) {
      const between = inputs.after(at, at + 1);
      const isAnswer = between[0]?.role === "assistant";
      // A history that ends with the model's turn either goes on from a paused response, or has a prefill.
      const isLast = at === inputs.count - 1;
      if (isLast && !isAnswer) continue;
      const { exact, byResponse, byHistory } = keysOf(assistantTurnIn(between), inputs.prefix(at));
      const match = this.find(isLast ? exact : [...exact, ...(isLatest && isAnswer ? byResponse : []), ...byHistory]);
      if (match) return { parent: match.parent, message: match.message, added: inputs.after(at) };
      isLatest &&= isLast || !isAnswer;
    }
    const summary = findSummary(request, this.handovers);
    return summary && { parent: summary, added: inputs.messages };
  }

  private find(keys: string[]): Match | undefined {
    if (keys.length > 0) for (const response of this.unindexed.splice(0)) this.index(response);
    for (const key of keys) {
      const match = this.responses.get(key);
      if (match) return match;
    }
    return undefined;
  }

  private indexResponses(): void {
    for (const entry of this.waiting.splice(0)) {
      const { parent, exchange, prefix, isIndexed } = entry;
      const { ending, output, request } = exchange;
      // A client may go on as soon as it has the finish reason, and the usage may still follow.
      const isOver = ending !== undefined || output.allFinished;
      entry.isIndexed = isOver;
      if (!ending) this.waiting.push(entry);
      if (isOver) updateParent(parent, exchange);
      if (!isOver || isIndexed || output.choiceCount === 0) continue;
      const isComplete = output.allFinished && !exchange.hasGaps && !exchange.hasLost("characters");
      const messages = output.choices.map(messageOfChoice);
      const conversationId = request?.storedState?.conversationId;
      parent.message = isComplete ? messages[0] : undefined;
      if (mayHandOver(parent)) this.lastHandover = Math.max(this.lastHandover, parent.id);
      if (
        this.unindexed.push({ parent, prefix, id: exchange.id, conversationId, messages, isComplete }) >
        2 * KEPT.most
      )
        this.unindexed = this.unindexed.slice(KEPT.most);
    }
  }

  private index({ parent, prefix, id, conversationId, messages, isComplete }: Unindexed): void {
    for (const key of [`response ${id}`, ...listConversationKeys(conversationId)]) this.responses.set(key, { parent });
    // Of several choices, the first is the likeliest to be continued, and so is indexed last.
    for (const message of messages.toReversed()) {
      const { exact, byResponse, byHistory } = keysOf(message, prefix);
      const match = { parent, message: isComplete ? message : undefined };
      for (const key of [...exact, ...byResponse, ...byHistory]) this.responses.set(key, match);
    }
  }

  private hold(parent: Parent): void {
    const { holding } = this;
    const { open, continued } = holding;
    open.set(parent.id, parent);
    holding.size += parent.size;
    while (
      open.size + continued.size > KEPT.most ||
      (holding.size > KEPT.characters && open.size + continued.size > KEPT.least)
    ) {
      const [first] = continued.size > KEPT.least || open.size <= 1 ? continued : NO_ITEMS;
      const oldest = first ?? this.findOldestOpen();
      if (!continued.delete(oldest)) open.delete(oldest.id);
      holding.size -= oldest.size;
      oldest.request = oldest.sent = undefined;
    }
  }

  private findOldestOpen(): Parent {
    const { open } = this.holding;
    while (!open.has(this.firstOpen)) this.firstOpen++;
    return open.get(this.firstOpen) as Parent;
  }
}

function listConversationKeys(id = ""): string[] {
  return id === "" ? [] : [`conversation ${id}`];
}
