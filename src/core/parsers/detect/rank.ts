import { simplify } from "../catalogue";
import type { Format } from "../format";

export interface Candidate {
  name: string;
  /** Nothing in the text or the model's name puts it behind the first. */
  best: boolean;
}

/** A format that fits the text. Scores are compared place by place, and more is better. */
export interface Fit<F extends Format> {
  format: F;
  score: number[];
}

/** How much of the model's name speaks for the format. */
export function modelScore({ models = [] }: Format, model = ""): number {
  const name = simplify(model);
  return Math.max(0, ...models.map(simplify).map((part) => (name.includes(part) ? part.length : 0)));
}

function compare(a: Fit<Format>, b: Fit<Format>): number {
  return b.score.map((value, place) => value - (a.score[place] ?? 0)).find((difference) => difference !== 0) ?? 0;
}

export function rankCandidates<F extends Fit<Format>>(fits: F[]): F[] {
  return fits.sort(compare);
}

export function candidates(fits: Fit<Format>[]): Candidate[] {
  return fits.map((fit) => ({ name: fit.format.name, best: compare(fit, fits[0] ?? fit) === 0 }));
}
