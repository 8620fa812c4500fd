import type { ApiRule } from "../adapter";

export const RESPONSES_RULES: readonly ApiRule[] = [
  {
    id: "responses/event-order",
    severity: "error",
    summary: "Responses events are out of order",
    breaks: "The Node SDK and the AI SDK throw; Codex drops text.",
    advice: "Open the response, each item and each part before its deltas, and close them in reverse.",
    culprit: "server",
    member: "type",
    replaces: ["tool/header-missing"],
    needsAllEvents: true,
  },
  {
    id: "responses/id-mismatch",
    severity: "error",
    summary: "An item or the response changes its id",
    breaks: "The AI SDK cannot find the part; tool results are refused.",
    advice: "Keep one id for each item from output_item.added to the final output. In a client, match by output_index.",
    culprit: "server",
    member: "item_id",
    needsAllEvents: true,
  },
  {
    id: "responses/done-mismatch",
    severity: "error",
    summary: "The finished response differs from what was streamed",
    breaks: "The answer changes or vanishes at the end.",
    advice: "Build the .done events and the final output from the same text as the deltas.",
    culprit: "server",
    replaces: ["args/incomplete", "args/invalid-json", "args/schema", "format/violated"],
    needsAllEvents: true,
  },
  {
    id: "responses/sequence",
    severity: "warning",
    summary: "sequence_number is missing or does not rise",
    breaks: "Typed clients throw; resuming fails.",
    advice: "Give every event a rising sequence_number, the first one too.",
    culprit: "server",
    member: "sequence_number",
  },
];
