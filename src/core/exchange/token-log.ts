import type { Token } from "../apis/deltas";
import { encodeUtf8 } from "../util/bytes";
import { Column } from "../util/column";

/** The tokens of one choice that logprobs or ids vouch for. Alternatives are read back from the frame. */
export class TokenLog {
  count = 0;
  /** The tokens' bytes end to end, for comparing with the text. */
  readonly bytes = new Column(Uint8Array);
  /** Tokens that came with a probability. */
  scored = 0;
  private readonly events = new Column(Uint32Array);
  private readonly counts = new Column(Uint32Array);
  private readonly logprobs = new Column(Float64Array);

  add(event: number, tokens: readonly Token[]): void {
    let sum = 0;
    for (const { logprob, bytes, text } of tokens) {
      sum += logprob ?? Number.NaN;
      if (logprob !== undefined) this.scored++;
      for (const byte of bytes ?? encodeUtf8(text ?? "")) this.bytes.push(byte as number);
    }
    this.count += tokens.length;
    this.events.push(event);
    this.counts.push(tokens.length);
    this.logprobs.push(sum);
  }

  /** How many tokens an event brought, and the probability of all of them together. */
  at(event: number): { count: number; probability?: number } | undefined {
    const index = this.events.countUpTo(event) - 1;
    if (index < 0 || this.events.get(index) !== event) return undefined;
    const logprob = this.logprobs.get(index);
    return { count: this.counts.get(index), probability: Number.isNaN(logprob) ? undefined : Math.exp(logprob) };
  }
}
