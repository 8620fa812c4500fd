import type { ProbeCheck } from "../../diagnose/probe/check";
import { pass } from "../../diagnose/probe/check";
import {
  answered,
  COUNTING,
  called,
  cutAtLimit,
  GREETING,
  RAN_OUT,
  RECITAL,
  SHORT_LIMIT,
  STOP,
  stoppedAtSequence,
  TWO_CITIES,
  WEATHER,
} from "../../diagnose/probe/judges";
import type { JsonObject } from "../../json/values";

const { parameters, ...described } = WEATHER;
const tools = [{ ...described, input_schema: parameters }];
/** Rules that would fire on every stream of a server. They fail only the check that owns them. */
const FRAMING_RULES = ["messages/event-order", "messages/event-name", "messages/block-overlap"];

function requestFor(content: string, limit: number, stream = true): JsonObject {
  return { messages: [{ role: "user", content }], max_tokens: limit, stream };
}

export const MESSAGES_CHECKS: readonly ProbeCheck[] = [
  {
    id: "messages/events",
    title: "Messages: the events of a response",
    owns: FRAMING_RULES,
    body: ({ room }) => requestFor(GREETING, room),
    judge: answered,
  },
  {
    id: "messages/unary",
    title: "Messages: a non-streaming response",
    body: ({ room }) => requestFor(GREETING, room, false),
    judge: answered,
  },
  {
    id: "messages/length",
    title: "Messages: truncation at the token limit",
    body: () => requestFor(COUNTING, SHORT_LIMIT),
    judge: cutAtLimit,
  },
  {
    id: "messages/stop-sequence",
    title: "Messages: a stop sequence",
    excuses: ["leak/answer-in-reasoning"],
    body: ({ room }) => ({ ...requestFor(RECITAL, room), stop_sequences: [STOP.word] }),
    judge: stoppedAtSequence("stop_sequence"),
  },
  {
    id: "messages/calls",
    title: "Messages: tool calls",
    body: ({ room }) => ({ ...requestFor(TWO_CITIES, room), tools }),
    judge: called,
  },
  {
    id: "messages/choice-none",
    title: "Messages: tool_choice none",
    // The server may leave the model's call in the text.
    excuses: ["leak/*"],
    body: ({ room }) => ({ ...requestFor(TWO_CITIES, room, false), tools, tool_choice: { type: "none" } }),
    judge: ({ firstFinish }) => (firstFinish?.meaning === "length" ? RAN_OUT : pass("The response has no tool call.")),
  },
];
