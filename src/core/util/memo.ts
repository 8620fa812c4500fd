/** A symbol, so that no parsed JSON can be taken for a `MemoHolder`. */
export const MEMOS: unique symbol = Symbol("memos");

/** One result about a subject, and the inputs that it came from. */
interface Memo {
  inputs: unknown[];
  value: unknown;
}

/**
 * A subject that holds the results about it itself. It is for objects that come with every exchange: the garbage
 * collector takes far longer over the entries of a `WeakMap`, and keeps their values for longer.
 */
export interface MemoHolder {
  [MEMOS]: MemoList | undefined;
}

export interface MemoList {
  readonly owner: object;
  memo: Memo;
  readonly next: MemoList | undefined;
}

class Memos {
  private readonly ofOthers = new WeakMap<object, Memo>();

  get(subject: object): Memo | undefined {
    return MEMOS in subject ? this.find(subject as MemoHolder)?.memo : this.ofOthers.get(subject);
  }

  set(subject: object, memo: Memo): void {
    if (!(MEMOS in subject)) return void this.ofOthers.set(subject, memo);
    const holder = subject as MemoHolder;
    const entry = this.find(holder);
    if (entry) entry.memo = memo;
    else holder[MEMOS] = { owner: this, memo, next: holder[MEMOS] };
  }

  private find(holder: MemoHolder): MemoList | undefined {
    let entry = holder[MEMOS];
    while (entry && entry.owner !== this) entry = entry.next;
    return entry;
  }
}

/** Keeps the last result for each subject, for as long as the subject lives and its inputs are the same. */
export function memoize<Subject extends object, Rest extends unknown[], Value>(
  inputsOf: (subject: Subject, ...rest: Rest) => unknown[],
  compute: (subject: Subject, ...rest: Rest) => Value,
): (subject: Subject, ...rest: Rest) => Value {
  const latest = new Memos();
  return (subject, ...rest) => {
    const inputs = inputsOf(subject, ...rest);
    let known = latest.get(subject);
    if (!known || !areSame(known.inputs, inputs)) {
      known = { inputs, value: compute(subject, ...rest) };
      latest.set(subject, known);
    }
    return known.value as Value;
  };
}

function areSame(known: readonly unknown[], inputs: readonly unknown[]): boolean {
  for (let at = 0; at < known.length; at++) if (known[at] !== inputs[at]) return false;
  return true;
}

/** Keeps the result for each object for as long as it lives, if `mayRecur` says that it can be asked about again. */
export function memoizeByItem<Item extends object, Value extends object | number | string>(
  compute: (item: Item) => Value,
  mayRecur: (item: Item) => boolean = () => true,
): (item: Item) => Value {
  const known = new WeakMap<Item, Value>();
  return (item) => {
    let value = known.get(item);
    if (value === undefined) {
      value = compute(item);
      if (mayRecur(item)) known.set(item, value);
    }
    return value;
  };
}

/** Keeps the result for the latest text, where the same one comes many times in a row. */
export function memoizeLatest<Value>(compute: (text: string) => Value): (text: string) => Value {
  let latest: { text: string; value: Value } | undefined;
  return (text) => {
    if (text !== latest?.text) latest = { text, value: compute(text) };
    return latest.value;
  };
}
