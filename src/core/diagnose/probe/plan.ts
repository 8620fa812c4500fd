import { CHECKS } from "../../apis/probes";

export interface PlannedCheck {
  id: string;
  title: string;
}

/** The checks of the chat template. They render a conversation, and generate nothing. */
export const TEMPLATE_TITLES = {
  "template/turns": "The template keeps each turn",
  "template/start-token": "The template's start token",
  "template/system": "The template keeps a system message",
  "template/late-system": "The template keeps a later system message",
  "template/developer": "The template keeps a developer message",
  "template/tools": "The template keeps the tools",
  "template/nested-schema": "The template keeps a nested schema",
  "template/call": "The template keeps a call",
  "template/parallel-calls": "The template keeps parallel calls",
  "template/result": "The template keeps a tool's result",
  "template/reasoning": "The template's handling of reasoning",
  "template/strings": "The template keeps special characters",
  "template/format": "The template's format for calls",
} as const;

export const TIMEOUT_SECONDS = 180;

/** How many requests of a whole probe generate text. */
export const REQUEST_COUNT: number = CHECKS.length;

/** Every check, in the order in which they run. */
export const PROBE_PLAN: readonly PlannedCheck[] = [
  ...CHECKS.map(({ id, title }) => ({ id, title })),
  ...Object.entries(TEMPLATE_TITLES).map(([id, title]) => ({ id, title })),
];
