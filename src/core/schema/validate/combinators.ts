import { asArray } from "../../json/values";
import { truncate } from "../../util/words";
import { isSchema } from "../types";
import { type Check, describeFailure, type Failure, type Keywords, type Mismatch } from "./check";

const MAX_REASONS = 3;

const isMismatch = (failure: Failure): failure is Mismatch => "of" in failure;

/** Fails once every alternative has. */
function checkAlternatives(check: Check, schemas: unknown): Check[] {
  const alternatives = asArray(schemas).map((schema) => check.run.check(schema, check.value));
  const standing = new Set(alternatives);
  for (const alternative of new Set(alternatives)) {
    alternative.parents.push({ check, alternatives });
    alternative.onFailure(
      () => standing.delete(alternative) && standing.size === 0 && explainNoMatch(check, alternatives),
    );
  }
  return alternatives;
}

/** Blames the alternative that the value meant, where its type or a tag such as `"kind": "circle"` tells which. */
function explainNoMatch(check: Check, alternatives: readonly Check[]): void {
  const { value } = check;
  const first = (alternative: Check): Failure => alternative.failures[0] as Failure;
  const wrongValue = (alternative: Check): boolean =>
    isMismatch(first(alternative)) && first(alternative).value === value;
  const wrongTag = (alternative: Check): Failure | undefined =>
    alternative.failures.find(
      (failure) =>
        isMismatch(failure) &&
        failure.of === "constant" &&
        failure.value.parent === value &&
        failure.expected().length === 1,
    );
  const near = alternatives.filter((alternative) => !wrongValue(alternative));
  const meant = near.length > 1 ? near.filter((alternative) => !wrongTag(alternative)) : near;
  if (meant.length === 1) {
    meant[0]?.onFailure((failure) => check.fail(failure));
    return;
  }
  const suspects = [meant, near, alternatives].find((group) => group.length > 0) ?? [];
  const reasons = suspects.map((alternative) => wrongTag(alternative) ?? first(alternative));
  check.fail(merged(reasons) ?? { value, predicate: once(() => `matches no alternative: ${listReasons(reasons)}`) });
}

/** Mismatches of one value read best as one: `is "oval", not "circle" or "square"`. */
function merged(reasons: readonly Failure[]): Mismatch | undefined {
  if (!reasons.every(isMismatch) || reasons.some(({ value }) => value !== reasons[0]?.value)) return undefined;
  const lead = reasons.find(({ of }) => of === "constant") ?? (reasons[0] as Mismatch);
  return { ...lead, expected: once(() => [...new Set(reasons.flatMap((reason) => reason.expected()))]) };
}

function listReasons(reasons: readonly Failure[]): string {
  const texts = new Set(reasons.slice(0, MAX_REASONS).map((reason) => truncate(describeFailure(reason), 160)));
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

export const COMBINATOR_KEYWORDS: Keywords = {
  $ref: (check, ref) => typeof ref === "string" && check.demand(check.run.resolve(ref)),
  $dynamicRef: ({ run }) => run.markUnchecked("$dynamicRef is not applied."),

  allOf(check, schemas) {
    for (const schema of asArray(schemas)) check.demand(schema);
  },

  anyOf: checkAlternatives,

  oneOf(check, schemas) {
    const { run, value } = check;
    const alternatives = checkAlternatives(check, schemas);
    const close = (): void => {
      const count = alternatives.filter((alternative) => !alternative.failed).length;
      if (count > 1 && run.isSureOf(value)) check.violate(() => `matches ${count} alternatives of oneOf, not just one`);
    };
    value.watchers.push({ close });
  },

  not(check, schema) {
    const { run, value } = check;
    if (!isSchema(schema)) return;
    const forbidden = run.check(schema, value);
    value.watchers.push({
      close: () => !forbidden.failed && run.isSureOf(value) && check.violate(() => "matches the schema under not"),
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
