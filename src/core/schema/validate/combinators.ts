import { asArray } from "../../json/values";
import { clipped } from "../../util/words";
import { isSchema } from "../types";
import { type Check, describeFailure, type Failure, type Keywords, type Mismatch } from "./check";

const MAX_REASONS = 3;

const isMismatch = (failure: Failure): failure is Mismatch => "of" in failure;

/** Fails once every alternative has. */
function checkAlternatives(check: Check, schemas: unknown): Check[] {
  const rivals = asArray(schemas).map((schema) => check.run.check(schema, check.value));
  const standing = new Set(rivals);
  for (const rival of new Set(rivals)) {
    rival.askers.push({ check, rivals });
    rival.onFailure(() => standing.delete(rival) && standing.size === 0 && explainNoMatch(check, rivals));
  }
  return rivals;
}

/** Blames the alternative that the value meant, where its type or a tag such as `"kind": "circle"` tells which. */
function explainNoMatch(check: Check, rivals: readonly Check[]): void {
  const { value } = check;
  const first = (rival: Check): Failure => rival.failures[0] as Failure;
  const wrongValue = (rival: Check): boolean => isMismatch(first(rival)) && first(rival).value === value;
  const wrongTag = (rival: Check): Failure | undefined =>
    rival.failures.find(
      (failure) =>
        isMismatch(failure) &&
        failure.of === "constant" &&
        failure.value.parent === value &&
        failure.expected().length === 1,
    );
  const near = rivals.filter((rival) => !wrongValue(rival));
  const meant = near.length > 1 ? near.filter((rival) => !wrongTag(rival)) : near;
  if (meant.length === 1) {
    meant[0]?.onFailure((failure) => check.fail(failure));
    return;
  }
  const suspects = [meant, near, rivals].find((group) => group.length > 0) ?? [];
  const reasons = suspects.map((rival) => wrongTag(rival) ?? first(rival));
  check.fail(merged(reasons) ?? { value, predicate: once(() => `matches no alternative: ${listReasons(reasons)}`) });
}

/** Mismatches of one value read best as one: `is "oval", not "circle" or "square"`. */
function merged(reasons: readonly Failure[]): Mismatch | undefined {
  if (!reasons.every(isMismatch) || reasons.some(({ value }) => value !== reasons[0]?.value)) return undefined;
  const lead = reasons.find(({ of }) => of === "constant") ?? (reasons[0] as Mismatch);
  return { ...lead, expected: once(() => [...new Set(reasons.flatMap((reason) => reason.expected()))]) };
}

function listReasons(reasons: readonly Failure[]): string {
  const texts = new Set(reasons.slice(0, MAX_REASONS).map((reason) => clipped(describeFailure(reason), 160)));
  return [...texts, ...(reasons.length > MAX_REASONS ? ["…"] : [])].join("; ");
}

/** Nested unions share their reasons, which would otherwise be worded an exponential number of times. */
function once<T>(compute: () => T): () => T {
  let result: T | undefined;
  return () => {
    result ??= compute();
    return result;
  };
}

export const COMBINATORS: Keywords = {
  $ref: (check, ref) => typeof ref === "string" && check.demand(check.run.resolve(ref)),
  $dynamicRef: ({ run }) => run.doubt("$dynamicRef is not applied."),

  allOf(check, schemas) {
    for (const schema of asArray(schemas)) check.demand(schema);
  },

  anyOf: checkAlternatives,

  oneOf(check, schemas) {
    const { run, value } = check;
    const rivals = checkAlternatives(check, schemas);
    const close = (): void => {
      const count = rivals.filter((rival) => !rival.failed).length;
      if (count > 1 && run.isSureOf(value)) check.breach(() => `matches ${count} alternatives of oneOf, not just one`);
    };
    value.watchers.push({ close });
  },

  not(check, schema) {
    const { run, value } = check;
    if (!isSchema(schema)) return;
    const forbidden = run.check(schema, value);
    value.watchers.push({
      close: () => !forbidden.failed && run.isSureOf(value) && check.breach(() => "matches the schema under not"),
    });
  },

  if(check, schema, branches) {
    const { run, value } = check;
    if (!isSchema(schema)) return;
    const condition = run.check(schema, value);
    const whenMet = run.check(branches.then, value);
    const otherwise = run.check(branches.else, value);
    condition.onFailure((failure) => failure === condition.failures[0] && check.adopt(otherwise));
    value.watchers.push({ close: () => !condition.failed && run.isSureOf(value) && check.adopt(whenMet) });
  },
};
