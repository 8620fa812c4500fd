import type { Token } from "../apis/deltas";
import { encodeUtf8 } from "../util/bytes";
import { Column } from "../util/column";

/** The lowest logprob of each block of this many tokens is kept, so that a long run is summed up quickly. */
const BLOCK_TOKENS = 256;
const NO_ID = -1;

/** The tokens of one choice that logprobs or ids vouch for, numbered from 0. Alternatives are read back from the frame. */
export class TokenLog {
  /** The tokens' bytes end to end, for comparing with the text. */
  readonly bytes = new Column(Uint8Array);
  /** Tokens that came with a probability. */
  scored = 0;
  private readonly events = new Column(Uint32Array);
  private readonly ends = new Column(Uint32Array);
  private readonly ids = new Column(Int32Array);
  /** Infinity for a token that has none, so that it is never the lowest. */
  private readonly logprobs = new Column(Float64Array);
  private readonly blockMinima = new Column(Float64Array);

  get count(): number {
    return this.events.length;
  }

  add(event: number, tokens: readonly Token[]): void {
    for (const { logprob = Number.POSITIVE_INFINITY, bytes, text, id = NO_ID } of tokens) {
      const block = Math.floor(this.count / BLOCK_TOKENS);
      if (block === this.blockMinima.length) this.blockMinima.push(logprob);
      else if (logprob < this.blockMinima.get(block)) this.blockMinima.set(block, logprob);
      if (logprob !== Number.POSITIVE_INFINITY) this.scored++;
      for (const byte of bytes ?? encodeUtf8(text ?? "")) this.bytes.push(byte as number);
      this.events.push(event);
      this.ends.push(this.bytes.length);
      this.ids.push(id);
      this.logprobs.push(logprob);
    }
  }

  /** How many tokens had come by the end of an event. */
  countAt(event: number): number {
    return this.events.countUpTo(event);
  }

  eventOf(token: number): number {
    return this.events.get(token);
  }

  idOf(token: number): number | undefined {
    const id = this.ids.get(token);
    return id === NO_ID ? undefined : id;
  }

  logprobOf(token: number): number | undefined {
    const logprob = this.logprobs.get(token);
    return logprob === Number.POSITIVE_INFINITY ? undefined : logprob;
  }

  /** Where a token starts in `bytes`. `count` gives the end. */
  startOf(token: number): number {
    return token > 0 ? this.ends.get(token - 1) : 0;
  }

  /** The bytes of the tokens from `first` up to `end`. */
  bytesOf(first: number, end = first + 1): Uint8Array {
    const start = this.startOf(first);
    return new Uint8Array(this.startOf(end) - start).map((_, at) => this.bytes.get(start + at));
  }

  /** Whether a token starts with the rest of a character that the token before it began. */
  continuesCharacter(token: number): boolean {
    if (token <= 0 || token >= this.count) return false;
    return this.startOf(token + 1) > this.startOf(token) && (this.bytes.get(this.startOf(token)) & 0xc0) === 0x80;
  }

  /** The lowest logprob among the tokens from `first` up to `end`, if any of them has one. */
  lowestLogprob(first: number, end: number): number | undefined {
    let lowest = Number.POSITIVE_INFINITY;
    for (let token = first; token < end; ) {
      const isWholeBlock = token % BLOCK_TOKENS === 0 && token + BLOCK_TOKENS <= end;
      lowest = Math.min(lowest, isWholeBlock ? this.blockMinima.get(token / BLOCK_TOKENS) : this.logprobs.get(token));
      token += isWholeBlock ? BLOCK_TOKENS : 1;
    }
    return lowest === Number.POSITIVE_INFINITY ? undefined : lowest;
  }
}
