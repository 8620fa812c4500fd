/** `1,234`, whatever the machine's locale. Loading Intl would cost the command line a tenth of its start-up. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** `1 event`, `2,000 events`. */
export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** At most `limit` characters of a text, never ending inside a surrogate pair. */
export function clipped(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Evidence for a message: short, in quotes, on one line. */
export function quoted(text: string, limit = 60): string {
  return JSON.stringify(clipped(text, limit));
}

/** `0.4 ms`, `212 ms`, `3.25 s`. */
export function duration(ms: number): string {
  if (ms >= 1000) return `${(ms / 1000).toFixed(2)} s`;
  return `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
}

/** A regular expression's source that matches just this text. */
export function literalPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** `#2 turn 3` is the third turn of the second conversation. */
export function turnLabel({ conversation, number }: { conversation: number; number: number }): string {
  return `#${conversation} turn ${number}`;
}
