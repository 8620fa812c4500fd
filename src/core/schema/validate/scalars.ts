import type { JsonObject } from "../../json/values";
import { pluralize, quoted } from "../../util/words";
import { allowedTypes, canonicalize, kindOf } from "../types";
import { aType, formatValue } from "../wording";
import type { Check, Keyword, Keywords } from "./check";
import { checkFormat } from "./formats";

/** Returns whether the value can be of the schema's type; if not, the other keywords have nothing to add. */
export function checkType(check: Check, schema: JsonObject): boolean {
  const { value } = check;
  if (schema.type === value.kind) return true;
  const types = allowedTypes(schema);
  if (!types && schema.type !== undefined)
    check.run.markUnchecked(`The type ${formatValue(schema.type)} is not a JSON Schema type.`);
  if (!types || types.includes(value.kind)) return true;
  const fail = (found: () => string): void =>
    check.fail({ value, of: "type", found, expected: () => types.map(aType) });
  if (value.kind !== "number" || !types.includes("integer")) {
    fail(() => aType(value.kind));
    return false;
  }
  // A decimal point does not decide it, because 3.0 and 3.5e1 are integers.
  value.watchers.push({ close: () => (value.parsed as number) % 1 && fail(() => value.excerpt) });
  return true;
}

function checkConstants(check: Check, constants: readonly unknown[]): void {
  const { value } = check;
  const fail = (): void =>
    check.fail({ value, of: "constant", found: () => value.excerpt, expected: () => constants.map(formatValue) });
  let candidates = constants.filter((constant) => kindOf(constant) === value.kind);
  if (value.kind === "boolean") candidates = candidates.filter((constant) => constant === value.parsed);
  let length = 0;
  const unit = (next: string): boolean => {
    candidates = candidates.filter((constant) => (constant as string)[length] === next);
    length++;
    if (candidates.length === 0) fail();
    return candidates.length > 0;
  };
  const close = (): void => {
    if (candidates.length === 0 || candidates.includes(value.parsed)) return;
    if (!candidates.map(canonicalize).includes(canonicalize(value.parsed))) fail();
  };
  if (constants.length === 0) check.violate(() => "is not allowed, because its enum is empty");
  else if (candidates.length === 0) fail();
  else value.watchers.push({ unit, close });
}

export const CONSTANT_KEYWORDS: Keywords = {
  const: (check, constant) => checkConstants(check, [constant]),
  enum: (check, constants) => Array.isArray(constants) && checkConstants(check, constants),
};

/** Defines a keyword whose operand is a number. */
export function defineLimit(watch: (check: Check, bound: number) => void): Keyword {
  return (check, bound) =>
    typeof bound === "number"
      ? watch(check, bound)
      : check.run.markUnchecked(`The limit ${formatValue(bound)} is not a number.`);
}

function defineNumberLimit(holds: (number: number, bound: number) => boolean, fault: string): Keyword {
  return defineLimit((check, bound) => {
    const { value } = check;
    value.watchers.push({
      close: () =>
        holds(value.parsed as number, bound) || check.violate(() => `is ${value.excerpt}, ${fault} ${bound}`),
    });
  });
}

/** Allows for binary fractions, in which 0.3 / 0.1 is not 3. */
function isMultiple(number: number, step: number): boolean {
  const quotient = number / step;
  if (step > 0 && !Number.isFinite(quotient)) return number % step === 0;
  return !(Math.abs(quotient - Math.round(quotient)) > 4 * Number.EPSILON * Math.abs(quotient));
}

export const NUMBER_KEYWORDS: Keywords = {
  minimum: defineNumberLimit((number, bound) => number >= bound, "below the minimum of"),
  maximum: defineNumberLimit((number, bound) => number <= bound, "above the maximum of"),
  exclusiveMinimum: defineNumberLimit((number, bound) => number > bound, "not above"),
  exclusiveMaximum: defineNumberLimit((number, bound) => number < bound, "not below"),
  multipleOf: defineNumberLimit(isMultiple, "not a multiple of"),
};

/** Returns a function that takes a string unit by unit and gives its length so far, in code points. */
function createCodePointCounter(): (unit: string) => number {
  let count = 0;
  let previous = "";
  return (unit) => {
    if ((previous + unit).codePointAt(0) === (previous + unit).charCodeAt(0)) count++;
    previous = unit;
    return count;
  };
}

export const STRING_KEYWORDS: Keywords = {
  maxLength: defineLimit((check, bound) => {
    const lengthWith = createCodePointCounter();
    const unit = (next: string): boolean => {
      if (lengthWith(next) <= bound) return true;
      check.violate(() => `is longer than ${pluralize(bound, "character")}`);
      return false;
    };
    check.value.watchers.push({ unit });
  }),

  minLength: defineLimit((check, bound) => {
    const close = (): void => {
      const length = [...(check.value.parsed as string).slice(0, 2 * bound)].length;
      if (length < bound) check.violate(() => `is shorter than ${pluralize(bound, "character")}`);
    };
    check.value.watchers.push({ close });
  }),

  pattern(check, pattern) {
    const { run, value } = check;
    if (typeof pattern !== "string") return;
    const close = (): void => {
      if (run.matches(pattern, value.parsed as string) !== false) return;
      check.violate(() => `is ${value.excerpt}, which does not match ${quoted(pattern)}`);
    };
    value.watchers.push({ close });
  },

  format: checkFormat,
};
