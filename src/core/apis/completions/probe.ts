import type { ProbeCheck } from "../../diagnose/probe/check";
import { COUNTING, cutAtLimit, SHORT_LIMIT, scored } from "../../diagnose/probe/judges";
import { STREAMED } from "../chat/probe-requests";

/** Works as text to continue and, on servers that apply a chat template such as Ollama, as an instruction. */
const counting = (from: number): string => `${COUNTING}\n${from} ${from + 1} ${from + 2} ${from + 3}`;
const LOGPROBS_LIMIT = 64;

export const COMPLETIONS_CHECKS: readonly ProbeCheck[] = [
  {
    id: "completions/length",
    title: "Completions: truncation at the token limit, streamed",
    body: () => ({ prompt: counting(1), max_tokens: SHORT_LIMIT, ...STREAMED }),
    judge: cutAtLimit,
  },
  {
    id: "completions/prompts",
    title: "Completions: two prompts, each truncated at the token limit",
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
