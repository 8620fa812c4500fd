import type { ProbeCheck } from "../../diagnose/probe/check";
import {
  answered,
  COUNTING,
  called,
  cutAtLimit,
  GREETING,
  SHORT_LIMIT,
  TWO_CITIES,
  WEATHER,
} from "../../diagnose/probe/judges";

export const RESPONSES_CHECKS: readonly ProbeCheck[] = [
  {
    id: "responses/events",
    title: "Responses: the events of a response",
    owns: ["responses/sequence", "responses/missing-field", "responses/event-order"],
    body: ({ room }) => ({ input: GREETING, max_output_tokens: room, stream: true, store: false }),
    judge: answered,
  },
  {
    id: "responses/unary",
    title: "Responses: a non-streaming response",
    body: ({ room }) => ({ input: GREETING, max_output_tokens: room, store: false }),
    judge: answered,
  },
  {
    id: "responses/length",
    title: "Responses: truncation at the token limit",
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
