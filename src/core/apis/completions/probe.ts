import type { ProbeCheck } from "../../diagnose/probe/check";
import { COUNTING, cutAtLimit, SHORT_LIMIT, scored } from "../../diagnose/probe/judges";
import { STREAMED } from "../chat/probe-requests";

/** Without a template a model only goes on; with one, as on Ollama, it takes the order. */
const counting = (from: number): string => `${COUNTING}\n${from} ${from + 1} ${from + 2} ${from + 3}`;
const LOGPROBS_LIMIT = 64;

export const COMPLETIONS_CHECKS: readonly ProbeCheck[] = [
  {
    id: "completions/length",
    title: "Completions: a cut at the token limit, streamed",
    body: () => ({ prompt: counting(1), max_tokens: SHORT_LIMIT, ...STREAMED }),
    judge: cutAtLimit,
  },
  {
    id: "completions/prompts",
    title: "Completions: two prompts, each cut at the limit",
    body: () => ({ prompt: [counting(1), counting(11)], max_tokens: SHORT_LIMIT }),
    judge: cutAtLimit,
  },
  {
    id: "completions/logprobs",
    title: "Completions: logprobs",
    body: () => ({ prompt: counting(1), max_tokens: LOGPROBS_LIMIT, logprobs: 1 }),
    judge: scored,
  },
];
