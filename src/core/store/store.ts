import { TOOLS_MEMBER } from "../apis/members";
import type { ToolDefinition } from "../apis/tools";
import { Conversations } from "../conversation/conversations";
import type { ExchangeBuilder } from "../exchange/exchange";
import type { Exchange, SavedAnalysis, Turn } from "../exchange/model";
import type { SharedParsers } from "../exchange/reader";
import { type ExchangeOwner, ExchangeReader } from "../exchange/reader";
import { RepeatParser } from "../json/repeat-parser";
import { SharingParser } from "../json/sharing-parser";
import { PLAIN } from "../json/syntax";
import type { Formats } from "../parsers/format";
import type { SchemaTarget } from "../schema/targets";
import type { ExchangeSink, ExchangeStart, Reread, TraceSink } from "../trace/types";
import { MEBIBYTE } from "../util/bytes";
import { UserError } from "../util/errors";
import { yieldIfDue } from "../util/event-loop";
import { Snapshots } from "./snapshot";
import { type ExchangeSummary, summarize } from "./summary";

/** About how much memory ended exchanges may take. */
const CACHE_BYTES = 16 * MEBIBYTE;
/** However large they are: a panel shows one exchange and compares it with another. */
const MIN_CACHED = 2;
/** However small they are. An exchange that is dropped soon costs the garbage collector next to nothing. */
const MAX_CACHED = 32;
/** So many leave at once. The processor runs one step on many exchanges far quicker than all steps on each in turn. */
const EVICTED_TOGETHER = 28;

/** One for all traces, because a small file is too short to learn the shapes of its chunks from. */
const chunkParser = new RepeatParser();

/** What the user knows and the trace does not. It may change while a trace is open. */
export interface AnalysisOptions {
  /** For exchanges whose request offers none, or is not known. */
  tools?: readonly ToolDefinition[];
  formats?: Formats;
  /** The server to check each request's tools for. */
  target?: SchemaTarget;
  /** Context lengths in tokens, by the request's model. They override what a trace recorded. */
  contextLengths?: Readonly<Record<string, number>>;
  /** Raw output that was fetched, by `keyOf` its exchange. */
  rawOutputs?: Exchange["rawOutputs"];
  prompts?: Exchange["prompts"];
}

export interface StoreOptions extends AnalysisOptions {
  /** The request body, for exchanges whose container holds none. */
  request?: string;
  /** The model's context length in tokens. It overrides what a trace recorded. */
  contextLength?: number;
  /** The file has bytes that are not valid UTF-8. */
  isGarbled?: boolean;
  /** By id, for an exported page. */
  analyses?: readonly SavedAnalysis[];
  cacheBytes?: number;
  /** For a caller that never asks for a summary, such as replay. No rule runs then. */
  skipsSummaries?: boolean;
  /** Called when an exchange first leaves memory, so that a report need not read it again. */
  onEvict?(exchange: Exchange, summary: ExchangeSummary): void;
  /** Called when an exchange has been read to its end for the first time. */
  onEnd?(exchange: Exchange, id: number): void;
}

interface Entry {
  turn?: Turn;
  /** Set while it is in memory. */
  exchange?: ExchangeBuilder;
  /** Set until it first leaves memory, and `reread` from then on. */
  start?: ExchangeStart;
  reread?: Reread;
  loading?: Promise<ExchangeBuilder>;
}

/**
 * All exchanges of a trace. Ids count from 0 in order of request, and never shift. Summaries stay in memory.
 * Exchanges are cached by size, and read again from their source when they are needed.
 */
export class ExchangeStore {
  private entries: Entry[] = [];
  /** The summaries of ended exchanges, by id. They lie apart from the entries, so that listing all is quick. */
  private kept: (ExchangeSummary | undefined)[] = [];
  /** The sizes of the ended exchanges in memory, by id, least recently used first. */
  private readonly cache = new Map<number, number>();
  private cachedBytes = 0;
  /** Rises whenever a summary is added or changes. */
  revision = 0;
  private conversations = new Conversations();
  private snapshots = new Snapshots();
  private readonly parsers: SharedParsers = { requests: new SharingParser(PLAIN, TOOLS_MEMBER), chunks: chunkParser };

  constructor(public options: Readonly<StoreOptions> = {}) {}

  get count(): number {
    return this.entries.length;
  }

  open(start: ExchangeStart): ExchangeSink {
    let id = 0;
    return this.createReader(start, {
      add: (exchange) => {
        id = this.entries.length;
        this.revision++;
        exchange.saved = this.options.analyses?.[id];
        exchange.turn = exchange.saved ? exchange.saved.turn : this.conversations.place(id, exchange);
        this.entries.push({ exchange, start, turn: exchange.turn });
        this.kept.push(undefined);
        return id;
      },
      end: (exchange) => {
        this.revision++;
        this.options.onEnd?.(exchange, id);
        this.retain(id, exchange);
      },
    });
  }

  /** The exchange, if it is in memory. One that is open or has just ended always is. */
  peek(id: number): Exchange | undefined {
    return this.entries[id]?.exchange;
  }

  async get(id: number): Promise<Exchange> {
    const entry = this.entries[id];
    if (!entry) throw new UserError("This exchange is no longer in the trace.");
    if (!entry.exchange) {
      entry.loading ??= this.reread(entry).finally(() => (entry.loading = undefined));
      entry.exchange = this.applyOptions(await entry.loading);
      entry.exchange.saved = this.options.analyses?.[id];
    }
    const { exchange } = entry;
    if (exchange.ending) this.retain(id, exchange);
    return exchange;
  }

  /** The id must be below `count`. */
  summary(id: number): ExchangeSummary {
    const summary = this.kept[id] ?? summarize(id, this.peek(id) as Exchange);
    if (summary.outcome) this.kept[id] = summary;
    return summary;
  }

  summaries(): ExchangeSummary[] {
    return this.kept.map((summary, id) => summary ?? this.summary(id));
  }

  /** Sets options for the exchanges in memory and those to come. Returns whether any changed. */
  setOptions(options: StoreOptions): boolean {
    const isSame = Object.entries(options).every(([name, value]) => this.options[name as keyof StoreOptions] === value);
    if (isSame) return false;
    this.options = { ...this.options, ...options };
    this.revision++;
    for (const [id, { exchange }] of this.entries.entries()) {
      if (!exchange) continue;
      this.applyOptions(exchange);
      this.kept[id] = undefined;
    }
    return true;
  }

  /** Checks again the exchanges that were not in memory when the options changed. */
  async refresh(): Promise<void> {
    const { options, kept } = this;
    for (const id of kept.keys()) {
      if (this.options !== options || this.kept !== kept) return;
      if (!kept[id]) continue;
      kept[id] = summarize(id, await this.get(id));
      this.revision++;
      await yieldIfDue();
    }
  }

  /** Ends the exchanges that their trace left open. */
  endAll(): void {
    this.revision++;
    for (const { exchange } of this.entries) if (exchange) exchange.ending ??= { outcome: "unrecorded" };
  }

  clear(): void {
    this.revision++;
    this.entries = [];
    this.kept = [];
    this.cache.clear();
    this.cachedBytes = 0;
    this.conversations = new Conversations();
    this.snapshots = new Snapshots();
  }

  private createReader(start: ExchangeStart, { add, end }: ExchangeOwner): ExchangeReader {
    const body = start.request?.body ?? this.options.request;
    const request = body === start.request?.body ? start.request : { ...start.request, body };
    const owner: ExchangeOwner = { add: (exchange) => add(this.applyOptions(exchange)), end };
    return new ExchangeReader(request === start.request ? start : { ...start, request }, owner, this.parsers);
  }

  private applyOptions(exchange: ExchangeBuilder): ExchangeBuilder {
    const { formats, tools, contextLength, contextLengths = {}, isGarbled } = this.options;
    const { model = "", tools: offered = [] } = exchange.request ?? {};
    exchange.contextLength = Object.hasOwn(contextLengths, model)
      ? contextLengths[model]
      : (contextLength ?? exchange.origin.contextLength);
    exchange.formats = formats;
    exchange.target = this.options.target;
    exchange.rawOutputs = this.options.rawOutputs;
    exchange.prompts = this.options.prompts;
    exchange.tools = offered.length > 0 ? offered : (tools ?? offered);
    exchange.isFileGarbled = isGarbled;
    return exchange;
  }

  private async reread({ reread, turn }: Entry): Promise<ExchangeBuilder> {
    const found: ExchangeBuilder[] = [];
    const open: TraceSink["open"] = (start) => this.createReader(start, { add: (each) => found.push(each), end() {} });
    await reread?.({ open, skip() {}, fail() {} });
    if (!found[0]) throw new UserError("The file has changed since it was opened.");
    return Object.assign(found[0], { turn });
  }

  /** Marks an ended exchange as the most recently used, and evicts the least. */
  private retain(id: number, exchange: Exchange): void {
    const size = this.cache.get(id) ?? estimateSize(exchange);
    if (!this.cache.delete(id)) this.cachedBytes += size;
    this.cache.set(id, size);
    const mostBytes = this.options.cacheBytes ?? CACHE_BYTES;
    if (this.cachedBytes <= mostBytes && this.cache.size <= MAX_CACHED) return;
    const most = this.cache.size > MAX_CACHED ? MAX_CACHED - EVICTED_TOGETHER : MAX_CACHED;
    const ids: number[] = [];
    for (const [oldest, oldestSize] of this.cache) {
      if ((this.cachedBytes <= mostBytes && this.cache.size <= most) || this.cache.size <= MIN_CACHED) break;
      this.cache.delete(oldest);
      this.cachedBytes -= oldestSize;
      ids.push(oldest);
    }
    this.evict(ids);
  }

  private evict(ids: readonly number[]): void {
    const summaries = this.options.skipsSummaries ? [] : ids.map((id) => this.summary(id));
    for (const [at, id] of ids.entries()) {
      const entry = this.entries[id] as Entry;
      const { start, exchange } = entry;
      const summary = summaries[at];
      if (start && exchange) {
        entry.reread = start.reread?.() ?? this.snapshots.add(start, exchange);
        if (summary) this.options.onEvict?.(exchange, summary);
      }
      entry.start = entry.exchange = undefined;
    }
  }
}

/** The request is held as text and parsed, and the response as text with an index of its events. */
function estimateSize({ sent, output, frames }: Exchange): number {
  const text = output.tracks.reduce((length, track) => length + track.text.length, 0);
  return 32_000 + 4 * (sent?.body?.length ?? 0) + 2 * text + 64 * frames.count;
}
