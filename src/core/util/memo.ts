/** Keeps the last result for each subject, for as long as the subject lives and its inputs are the same. */
export function memoize<Subject extends object, Rest extends unknown[], Value>(
  inputsOf: (subject: Subject, ...rest: Rest) => unknown[],
  compute: (subject: Subject, ...rest: Rest) => Value,
): (subject: Subject, ...rest: Rest) => Value {
  const latest = new WeakMap<Subject, { inputs: unknown[]; value: Value }>();
  return (subject, ...rest) => {
    const inputs = inputsOf(subject, ...rest);
    let known = latest.get(subject);
    if (!known?.inputs.every((input, at) => input === inputs[at])) {
      known = { inputs, value: compute(subject, ...rest) };
      latest.set(subject, known);
    }
    return known.value;
  };
}

/** Keeps the result for each object for as long as it lives. An agent's requests share their unchanged items. */
export function memoizeByItem<Item extends object, Value extends object | number | string>(
  compute: (item: Item) => Value,
): (item: Item) => Value {
  const known = new WeakMap<Item, Value>();
  return (item) => {
    let value = known.get(item);
    if (value === undefined) {
      value = compute(item);
      known.set(item, value);
    }
    return value;
  };
}
