/** Findings on text that a person has shortened. */

import type { Exchange } from "../exchange/model";
import type { Finding } from "./rule";

const DOTS = /\.{3}|…/;
/** Every server names the model or the time, so a text without either was written or trimmed by hand. */
const ENVELOPE = /\b(?:model|created|created_at|modelVersion)\\?["']?\s?[:=]/;

/** Does not blame the server for what may only be missing from a shortened copy. */
export function allowForShortening(finding: Finding, { origin, response }: Exchange): Finding {
  const text = origin.copiedText;
  if (!finding.rule.isAbsence || text === undefined || response || origin.errorText) return finding;
  if (ENVELOPE.test(text) && !DOTS.test(text)) return finding;
  return {
    ...finding,
    culprit: "unknown",
    message: `${finding.message} This copy looks shortened, so that may have been left out of it.`,
    advice: `If it is so in the whole response too: ${finding.advice} "deltascope record" captures all of it.`,
  };
}
