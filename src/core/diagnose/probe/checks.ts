import { CHAT_CHECKS } from "./chat-checks";
import { type Check, STREAMED } from "./check";
import { answered, called, cutAtLimit, scored } from "./judges";
import { COUNTING, GREETING, SHORT_LIMIT, TWO_CITIES, WEATHER } from "./prompts";
import { TOOL_CHECKS } from "./tool-checks";

/** Without a template a model only goes on; with one, as on Ollama, it takes the order. */
const counting = (from: number): string => `${COUNTING}\n${from} ${from + 1} ${from + 2} ${from + 3}`;
const LOGPROBS_LIMIT = 64;

const COMPLETIONS_CHECKS: readonly Check[] = [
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

const RESPONSES_CHECKS: readonly Check[] = [
  {
    id: "responses/events",
    title: "Responses: the events of an answer",
    owns: ["responses/sequence"],
    body: ({ room }) => ({ input: GREETING, max_output_tokens: room, stream: true, store: false }),
    judge: answered,
  },
  {
    id: "responses/unary",
    title: "Responses: a unary answer",
    body: ({ room }) => ({ input: GREETING, max_output_tokens: room, store: false }),
    judge: answered,
  },
  {
    id: "responses/length",
    title: "Responses: a cut at the token limit",
    body: () => ({ input: COUNTING, max_output_tokens: SHORT_LIMIT, stream: true, store: false }),
    judge: cutAtLimit,
  },
  {
    id: "responses/calls",
    title: "Responses: tool calls",
    body: ({ room }) => ({
      input: TWO_CITIES,
      tools: [{ type: "function", ...WEATHER, strict: false }],
      max_output_tokens: room,
      stream: true,
      store: false,
    }),
    judge: called,
  },
];

/** In the order they run. Each is one request. */
export const CHECKS: readonly Check[] = [...CHAT_CHECKS, ...TOOL_CHECKS, ...COMPLETIONS_CHECKS, ...RESPONSES_CHECKS];
