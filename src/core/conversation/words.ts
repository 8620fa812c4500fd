import type { ChangeKind } from "../exchange/model";

/** Each kind of change between two requests: a label for lists, what happened, and how to keep the cache. */
export const CHANGE_WORDS: Readonly<Record<ChangeKind, readonly [label: string, what: string, advice?: string]>> = {
  appended: ["appended", "Messages were added"],
  same: ["same request", "The prompt did not change"],
  "model-changed": ["model changed", "The model or the API changed"],
  clock: [
    "clock changed",
    "A date or time changed",
    "Move the date and time to the newest message, or keep them fixed for the whole conversation.",
  ],
  "system-changed": [
    "system prompt changed",
    "The system prompt changed",
    "Keep the system prompt fixed, and put whatever changes into the newest message.",
  ],
  "tools-reordered": ["tools reordered", "The tools were reordered", "Sort the tools by name before sending them."],
  "tool-added": [
    "tool added",
    "A tool was added",
    "Offer the same tools in every turn, and restrict them with the tool choice instead.",
  ],
  "tool-removed": [
    "tool removed",
    "A tool was removed",
    "Offer the same tools in every turn, and restrict them with the tool choice instead.",
  ],
  "tool-changed": [
    "tool changed",
    "A tool's definition changed",
    "Keep values that change out of the tools' descriptions and schemas.",
  ],
  "keys-reordered": [
    "keys reordered",
    "The keys of a tool's definition were reordered",
    "Serialize the tools with their keys in a fixed order.",
  ],
  "result-pruned": [
    "result pruned",
    "An earlier tool result was pruned",
    "Shorten results before they enter the history, or prune rarely and in large steps.",
  ],
  "arguments-rewritten": [
    "arguments rewritten",
    "The arguments of an earlier call were rewritten",
    "Keep each call's arguments as the text that the server sent, without parsing and serializing them again.",
  ],
  "reasoning-removed": [
    "reasoning removed",
    "Earlier reasoning was removed",
    "Either keep the reasoning in the history for the whole conversation, or never send it.",
  ],
  "message-edited": [
    "message edited",
    "An earlier message was edited",
    "Leave sent messages as they are, and put corrections and reminders into a new message.",
  ],
  "messages-removed": [
    "messages removed",
    "Earlier messages were removed",
    "Trim the history rarely and in large steps. A sliding window misses the cache at every turn.",
  ],
  "messages-inserted": [
    "message inserted",
    "A message was inserted into the history",
    "Add new messages only at the end of the history.",
  ],
  "history-compacted": [
    "history compacted",
    "The history was compacted",
    "One cache miss is the normal cost of compaction. Compact less often if it happens every few turns.",
  ],
};
