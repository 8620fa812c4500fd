/** Reads a message that the catalogue lacks by its parts: what failed, and how. */

import { MEANINGS, type Meaning, TOPICS } from "./meanings";
import { splitWords } from "./split-words";
import { PREDICATES, type Predicate, SUBJECTS, type Subject, type Term } from "./vocabulary";

/** A predicate is said of a subject at most this many characters away. */
const MAX_DISTANCE = 80;
/** A common word is a subject only directly beside its predicate. */
const MAX_COMMON_DISTANCE = 20;
/** Below this score, two words have met by chance. */
const MIN_SCORE = 1.5;
/** The distance that costs as much as one unit of weight. */
const DISTANCE_PER_WEIGHT = 20;
/** What a predicate weighs for a meaning that takes any. */
const ANY_PREDICATE_WEIGHT = 0.5;
/** In "the call is missing a type", it is not the call that is missing. */
const ATTRIBUTE =
  /^(?:no|without|missing|lacks?|unknown|empty) (?!(?:in|from|for|or|and|at|on|of|to|when|with|but|after|string|array)\b)[a-z]/;
const HOLDER_PENALTY = 1.5;
/** A lighter subject is a common word, which means something only beside the right predicate. */
const TELLING_WEIGHT = 2;
/** What the main message gains over the other lines of a text. */
const MAIN_BONUS = 1.5;

export interface Reading {
  meaning: Meaning;
  /** The weights of its parts, less their distance. */
  score: number;
  /** The sentence or line that was read. */
  said: string;
}

interface Mention<Name> {
  name: Name;
  weight: number;
  start: number;
  end: number;
}

/** The best reading of some statements, of which the first is the main message. */
export function readStatements(statements: readonly string[], isRejected: boolean): Reading | undefined {
  const meanings = MEANINGS.filter(({ when }) => when !== (isRejected ? "accepted" : "rejected"));
  const readings = statements.map((said, at) => {
    const best = bestOf(readStatement(said, meanings));
    return best && { ...best, rank: best.score + (at === 0 ? MAIN_BONUS : 0) };
  });
  return readings.reduce((best, each) => (each && each.rank > (best?.rank ?? 0) ? each : best), undefined);
}

/** What a piece of code deals with, by the most telling subject in its names. */
export function findTopic(code: string): Meaning | undefined {
  const subjects = findSubjects(splitWords(code))
    .filter(({ weight }) => weight >= TELLING_WEIGHT)
    .sort((a, b) => b.weight - a.weight);
  return subjects.map(({ name }) => TOPICS.find(({ of }) => of?.includes(name))).find(Boolean);
}

function bestOf(readings: Iterable<Reading>): Reading | undefined {
  let best: Reading | undefined;
  for (const reading of readings) if (reading.score > (best?.score ?? 0)) best = reading;
  return best;
}

function* readStatement(said: string, meanings: readonly Meaning[]): Iterable<Reading> {
  const words = splitWords(said);
  const [subjects, predicates] = [findSubjects(words), findPredicates(words)];
  for (const meaning of meanings) {
    const { of, is } = meaning;
    const isTopic = TOPICS.includes(meaning);
    const anyWeight = isTopic ? 0 : ANY_PREDICATE_WEIGHT;
    const fitting = subjects.filter(
      ({ name, weight }) => of?.includes(name) && (is || isTopic || weight >= TELLING_WEIGHT),
    );
    for (const predicate of predicates) {
      if (is && !is.includes(predicate.name)) continue;
      // Guesses and advice tend to follow the fact.
      const weight = (is ? predicate.weight : anyWeight) - predicate.start / 200;
      if (!of) yield { meaning, said, score: weight };
      for (const subject of fitting) {
        const distance = Math.max(0, subject.start - predicate.end, predicate.start - subject.end);
        const isOfNextWord = is && subject.end <= predicate.start && ATTRIBUTE.test(words.slice(predicate.start));
        const penalty = distance / DISTANCE_PER_WEIGHT + (isOfNextWord ? HOLDER_PENALTY : 0);
        const score = subject.weight + weight - penalty;
        const reach = isTopic || subject.weight >= TELLING_WEIGHT ? MAX_DISTANCE : MAX_COMMON_DISTANCE;
        if (distance <= reach && (isTopic || score >= MIN_SCORE)) yield { meaning, said, score };
      }
    }
  }
}

const findAllSubjects: (words: string) => Mention<Subject>[] = createFinder(SUBJECTS);
const findPredicates: (words: string) => Mention<Predicate>[] = createFinder(PREDICATES);

/** A word belongs to only one subject: that of the term that starts first, or else is listed first. */
function findSubjects(words: string): Mention<Subject>[] {
  const subjects: Mention<Subject>[] = [];
  for (const subject of findAllSubjects(words).sort((a, b) => a.start - b.start))
    if (subject.start >= (subjects.at(-1)?.end ?? 0)) subjects.push(subject);
  return subjects;
}

function createFinder<Name>(terms: readonly Term<Name>[]): (words: string) => Mention<Name>[] {
  const wholeWords = (source: string): RegExp => new RegExp(`(?<![a-z])(?:${source})(?![a-z])`, "g");
  let patterns: [words: RegExp, near: RegExp | undefined][] | undefined;
  return (text) => {
    patterns ??= terms.map(([, , words, near]) => [wholeWords(words), near ? wholeWords(near) : undefined]);
    return patterns.flatMap(([words, near], at) => {
      const [name, weight] = terms[at] as Term<Name>;
      const found = Array.from(text.matchAll(words), ({ 0: { length }, index: start }) => ({
        name,
        weight,
        start,
        end: start + length,
      }));
      const isNear = ({ start, end }: Mention<Name>): boolean =>
        !near || text.slice(Math.max(0, start - MAX_DISTANCE), end + MAX_DISTANCE).search(near) >= 0;
      return found.filter(isNear);
    });
  };
}
