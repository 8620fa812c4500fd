import type { JSX } from "preact";
import type { TokenView } from "../../core/view/tokens";
import { Visible } from "../parts/text";

/** Colour runs on a logarithmic scale from certain to this probability. */
export const LEAST_LIKELY = 1e-6;

/** Joiners, variation selectors and accents, which draw nothing without a character to attach to. */
const LONE_MARKS = /^[\p{Default_Ignorable_Code_Point}\p{Mn}\p{Me}]+$/u;
const NAMES: Readonly<Record<string, string>> = {
  "\u200d": "ZWJ",
  "\u200c": "ZWNJ",
  "\ufe0f": "VS16",
  "\ufe0e": "VS15",
};

/** A token or a delta. One that would be blank is shown by name. */
export function TokenText({ text, flows }: { text: string; flows?: boolean }): JSX.Element {
  if (!LONE_MARKS.test(text)) return <Visible text={text} flows={flows} />;
  const nameOf = (mark: string): string =>
    NAMES[mark] ?? `U+${mark.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  return <span class="unseen mark-name">{Array.from(text, nameOf).join(" ")}</span>;
}

/** From 0 for a certain token to 1 for a very unlikely one. */
export function heatOf(logprob: number | undefined): number | undefined {
  return logprob === undefined ? undefined : Math.max(0, Math.min(1, logprob / Math.log(LEAST_LIKELY)));
}

/** At least two significant digits, however near to 0 or to 1 it is: `71%`, `0.00040%`, `99.97%`. */
export function formatProbability(logprob: number | undefined): string {
  if (logprob === undefined) return "";
  const share = Math.exp(logprob) * 100;
  if (share > 99) return `${Math.floor(share * 100) / 100}%`;
  if (share === 0) return "0%";
  return `${share < 1e-5 ? share.toExponential(1) : share.toPrecision(2)}%`;
}

/** The tooltip of a token. */
export function describeToken({ text, id, logprob }: TokenView): string {
  return [
    text && JSON.stringify(text),
    logprob !== undefined && `${formatProbability(logprob)} (logprob ${Number(logprob.toPrecision(5))})`,
    id !== undefined && `id ${id}`,
  ]
    .filter(Boolean)
    .join(" · ");
}
