import { type Digest, digestOf } from "./digest";
import type { Exchange } from "./exchange/exchange";
import type { Turn } from "./exchange/turn";
import type { ExchangeStart } from "./trace/types";
import { UserError } from "./util/errors";

/** An exchange in memory takes some 35 KB, and several times its request's size. */
const KEPT = { exchanges: 300, requestCharacters: 4_000_000 };
/** Enough for a panel that shows one exchange and compares it with another. */
const RESTORED_KEPT = 4;

type Reread = NonNullable<ExchangeStart["reread"]>;

interface Shelved {
  digest: Digest;
  turn: Turn | undefined;
  reread: Reread;
}

/** The later exchanges of a large recording: a digest of each, and the way to read it again from the file. */
export class Shelf {
  private readonly items: Shelved[] = [];
  /** The latest first. */
  private restored: { index: number; exchange: Promise<Exchange> }[] = [];
  private readonly seen = { exchanges: 0, requestCharacters: 0 };
  /** The one being read. Recordings deliver their exchanges one after another. */
  private pending: { exchange: Exchange; reread: Reread } | undefined;

  constructor(private readonly restore: (reread: Reread) => Promise<Exchange | undefined>) {}

  get count(): number {
    return this.items.length;
  }

  /** Returns whether it took the exchange, which it does once enough are in memory. */
  offer(exchange: Exchange, reread: Reread): boolean {
    const { seen } = this;
    this.settle();
    const isFull = seen.exchanges++ >= KEPT.exchanges || seen.requestCharacters > KEPT.requestCharacters;
    seen.requestCharacters += exchange.sent?.body?.length ?? 0;
    if (isFull) this.pending = { exchange, reread };
    return isFull;
  }

  /** Lets go of the exchange last taken. */
  settle(): void {
    if (!this.pending) return;
    const { exchange, reread } = this.pending;
    exchange.ending ??= { outcome: "unrecorded" };
    this.items.push({
      digest: digestOf(exchange),
      turn: exchange.turn,
      reread,
    });
    this.pending = undefined;
  }

  digestAt(index: number): Digest | undefined {
    return this.items[index]?.digest;
  }

  at(index: number): Promise<Exchange> {
    const wanted = this.restored.find((each) => each.index === index) ?? { index, exchange: this.read(index) };
    this.restored = [wanted, ...this.restored.filter((each) => each !== wanted)].slice(0, RESTORED_KEPT);
    return wanted.exchange;
  }

  /** For when they would be judged otherwise now. */
  forgetRestored(): void {
    this.restored = [];
  }

  private async read(index: number): Promise<Exchange> {
    const item = this.items[index];
    const exchange = item && (await this.restore(item.reread));
    if (!exchange) throw new UserError("This exchange is no longer in the trace.");
    exchange.turn = item.turn;
    return exchange;
  }
}
