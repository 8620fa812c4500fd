import { lastUserTextOf } from "../apis/request";
import { MAX_LISTED_CALLS } from "../conversation/parent";
import type { Exchange, Turn } from "../exchange/model";
import type { Timing } from "../exchange/timing";
import { timingOf } from "../exchange/timing";
import { NO_ITEMS } from "../json/values";
import { findingsOf } from "../rules/findings";
import type { Finding } from "../rules/rule";
import type { Unchecked } from "../rules/unchecked";
import { describeCancellation, uncheckedOf } from "../rules/unchecked";
import type { Ending } from "../trace/types";
import { RecentMap } from "../util/recent-map";
import { copyText, truncate } from "../util/words";

/** What lists show of an exchange. It stays in memory, and holds on to nothing of the exchange itself. */
export interface ExchangeSummary {
  id: number;
  api: string;
  stream: boolean;
  eventCount: number;
  model: string;
  status?: number;
  finish: string;
  tokens: { prompt?: number; cached?: number; completion?: number };
  startedAt?: string;
  timing?: Timing;
  /** The start of the last user message. */
  prompt: string;
  /** The first few calls of the response's first choice, shortened, and how many there are. */
  calls: readonly { name: string; arguments: string }[];
  callCount: number;
  /** The start of that choice's content. */
  content: string;
  turn?: Turn;
  /** Undefined while the response is still arriving or loading. */
  outcome?: Ending["outcome"];
  /** `Cancelled by the client after 3 s` */
  cancellation?: string;
  /** Why it was not checked in full. */
  unchecked: readonly Unchecked[];
  findings: readonly (Pick<Finding, "rule" | "severity" | "event" | "message" | "culprit" | "advice"> & {
    line: number;
  })[];
}

/** A pass over so many summaries takes about a millisecond. */
const SUMMARIES_PER_STEP = 2048;

/** Whether a pass over a long run should let other work in after this exchange. */
export function endsStep(id: number): boolean {
  return id % SUMMARIES_PER_STEP === SUMMARIES_PER_STEP - 1;
}

const interned = new RecentMap<string, string>(100);

/** One copy of a text that most exchanges share. */
function intern(text: string): string {
  const known = interned.get(text);
  if (known !== undefined) return known;
  const copy = copyText(text);
  interned.set(copy, copy);
  return copy;
}

/** An empty array of its own would take up to 150 bytes in each summary. */
function shareIfEmpty<Item>(items: Item[]): readonly Item[] {
  return items.length > 0 ? items : NO_ITEMS;
}

export function summarize(id: number, exchange: Exchange): ExchangeSummary {
  const { api, stream, response, output, lastUsage, request, turn, ending, origin } = exchange;
  const { choices } = output;
  const finishes = new Set(choices.map(({ lastFinish }) => lastFinish?.said).filter(Boolean));
  const { calls = [], content } = choices[0] ?? {};
  const shorten = (text: string, limit: number): string => copyText(truncate(text, limit));
  return {
    id,
    api: api.id,
    stream,
    eventCount: exchange.frames.count,
    model: intern(modelOf(exchange)),
    status: response?.status,
    finish: intern(truncate([...finishes].join(", "), 60)),
    tokens: { prompt: lastUsage?.prompt, cached: lastUsage?.cached, completion: lastUsage?.completion },
    startedAt: origin.startedAt && copyText(origin.startedAt),
    timing: timingOf(exchange),
    prompt: turn?.question ?? (request ? shorten(lastUserTextOf(request) || request.prompts[0] || "", 160) : ""),
    calls: shareIfEmpty(
      calls
        .slice(0, MAX_LISTED_CALLS)
        .map(({ name, args }) => ({ name: shorten(name, 100), arguments: shorten(args.text.slice(0, 101), 100) })),
    ),
    callCount: calls.length,
    content: content ? shorten(content.text.slice(0, 121), 120) : "",
    turn,
    outcome: ending?.outcome,
    cancellation: describeCancellation(exchange),
    unchecked: shareIfEmpty(uncheckedOf(exchange)),
    findings: shareIfEmpty(
      findingsOf(exchange).map(({ rule, severity, event, message, culprit, advice }) => ({
        rule,
        severity,
        event,
        message,
        culprit,
        advice,
        line: exchange.lineOf(event),
      })),
    ),
  };
}

export function modelOf({ model, request }: Exchange): string {
  return truncate(model || request?.model || "", 200);
}
