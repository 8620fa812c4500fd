import type { Payload } from "./types";

/** With fewer runs, the model may have repeated each of its tokens. */
const MIN_RUNS = 4;

/**
 * Finds a log whose handler was added more than once, so that it prints every line several times.
 * The lengths of its runs of equal payloads then have a common divisor, while the model's own repeats are kept.
 */
export class RunCounter {
  private readonly positions = new WeakMap<Payload, number>();
  private last: Payload | undefined;
  private length = 0;
  private runCount = 0;
  private divisor = 0;
  /** A payload that comes only once in a response was repeated. */
  private isCertain = false;

  add(payload: Payload): void {
    const { label, data, info } = payload;
    // A line with nothing before its payload may be the server's own.
    if (this.divisor === 1 || label === "" || label === "data") return;
    if (data !== this.last?.data || label !== this.last.label) this.endRun();
    else this.isCertain ||= info.closes && info.id !== "";
    this.last = payload;
    this.positions.set(payload, this.length++);
  }

  endRun(): void {
    if (this.length > 0) this.runCount++;
    this.divisor = greatestCommonDivisor(this.divisor, this.length);
    this.length = 0;
  }

  isCopy(payload: Payload): boolean {
    const isKnown = this.divisor > 1 && (this.isCertain || this.runCount >= MIN_RUNS);
    return isKnown && (this.positions.get(payload) ?? 0) % this.divisor !== 0;
  }
}

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}
