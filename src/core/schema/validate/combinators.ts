import { asArray, asObject } from "../../json/values";
import { truncate } from "../../util/words";
import { splitFragment } from "../refs";
import { isSchema } from "../types";
import { type Check, describeFailure, type Failure, type Keywords, type Mismatch } from "./check";

const MAX_REASONS = 3;

const isMismatch = (failure: Failure): failure is Mismatch => "of" in failure;

/** Fails once every alternative has. */
function checkAlternatives(check: Check, schemas: unknown): Check[] {
  const alternatives = asArray(schemas).map((schema) => check.subcheck(schema));
  const standing = new Set(alternatives);
  for (const alternative of new Set(alternatives)) {
    alternative.parents.push({ check, alternatives });
    check.addPart(alternative, true);
    alternative.onFailure(
      () => standing.delete(alternative) && standing.size === 0 && explainNoMatch(check, alternatives),
    );
  }
  // A format matters only if no valid alternative does without it.
  const close = (): void => {
    for (const { warnings } of standing) if (!warnings) return;
    const [first] = standing;
    for (const warning of first?.warnings ?? []) check.warn(warning);
  };
  check.value.watchers.push({ close });
  return alternatives;
}

const firstFailure = (alternative: Check): Failure => alternative.failures[0] as Failure;

function hasWrongValue(alternative: Check): boolean {
  const failure = firstFailure(alternative);
  return isMismatch(failure) && failure.value === alternative.value;
}

function findWrongTag({ failures, value }: Check): Failure | undefined {
  return failures.find(
    (failure) =>
      isMismatch(failure) &&
      failure.of === "constant" &&
      failure.value.parent === value &&
      failure.expected().length === 1,
  );
}

/** The failed alternatives that the value may have meant, by its type and by a tag such as `"kind": "circle"`. */
function narrow(alternatives: readonly Check[]): { near: Check[]; meant: Check[] } {
  const near = alternatives.filter((alternative) => !hasWrongValue(alternative));
  return { near, meant: near.length > 1 ? near.filter((alternative) => !findWrongTag(alternative)) : near };
}

/** Blames the alternative that the value meant, where that can be told. */
function explainNoMatch(check: Check, alternatives: readonly Check[]): void {
  const { near, meant } = narrow(alternatives);
  if (meant.length === 1) {
    meant[0]?.onFailure((failure) => check.fail(failure));
    return;
  }
  const suspects = [meant, near, alternatives].find((group) => group.length > 0) ?? [];
  const reasons = suspects.map((alternative) => findWrongTag(alternative) ?? firstFailure(alternative));
  const predicate = once(() => `matches no alternative: ${listReasons(reasons)}`);
  // The tag may be still to come.
  const causes = (): Failure[] | undefined => {
    const [only, ...others] = narrow(meant).meant;
    return others.length === 0 ? only?.failures : undefined;
  };
  check.fail({ ...(merged(reasons) ?? { value: check.value, predicate }), causes });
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
  $ref: (check, ref, schema) => typeof ref === "string" && check.demand(check.run.resolve(ref, schema)),

  $dynamicRef(check, ref, schema) {
    if (typeof ref !== "string") return;
    const target = check.run.resolve(ref, schema);
    const [, name] = splitFragment(ref);
    // It acts as a plain $ref unless it first leads to a dynamic anchor.
    check.demand((asObject(target).$dynamicAnchor === name ? check.scope.anchors.get(name) : undefined) ?? target);
  },

  allOf(check, schemas) {
    for (const schema of asArray(schemas)) check.demand(schema);
  },

  anyOf: checkAlternatives,

  oneOf(check, schemas) {
    const { run, value } = check;
    const alternatives = checkAlternatives(check, schemas);
    const close = (): void => {
      const valid = alternatives.filter((alternative) => !alternative.failed);
      if (valid.length < 2 || !run.isSureOf(value)) return;
      if (valid.filter(({ warnings }) => !warnings).length < 2) {
        run.markUnchecked("Only format tells the alternatives of a oneOf apart, and validators differ on that.");
      } else check.violate(() => `matches ${valid.length} alternatives of oneOf, not just one`);
    };
    value.watchers.push({ close });
  },

  not(check, schema) {
    const { run, value } = check;
    if (!isSchema(schema)) return;
    const forbidden = check.subcheck(schema);
    value.watchers.push({
      close: () => !forbidden.failed && run.isSureOf(value) && check.violate(() => "matches the schema under not"),
    });
  },

  if(check, schema, branches) {
    const { run, value } = check;
    if (!isSchema(schema)) return;
    const condition = check.subcheck(schema);
    check.addPart(condition, true);
    const whenMet = check.subcheck(branches.then);
    const otherwise = check.subcheck(branches.else);
    condition.onFailure((failure) => failure === condition.failures[0] && check.adopt(otherwise));
    value.watchers.push({ close: () => !condition.failed && run.isSureOf(value) && check.adopt(whenMet) });
  },
};
