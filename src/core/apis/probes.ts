import type { ProbeCheck } from "../diagnose/probe/check";
import { CHAT_CHECKS } from "./chat/probe";
import { TOOL_CHECKS } from "./chat/probe-tools";
import { COMPLETIONS_CHECKS } from "./completions/probe";
import { MESSAGES_CHECKS } from "./messages/probe";
import { RESPONSES_CHECKS } from "./responses/probe";

const BY_API = {
  chat: [...CHAT_CHECKS, ...TOOL_CHECKS],
  completions: COMPLETIONS_CHECKS,
  responses: RESPONSES_CHECKS,
  messages: MESSAGES_CHECKS,
};

/** The probe's checks, in the order they run. Each is one request. */
export const CHECKS: readonly (ProbeCheck & { api: string })[] = Object.entries(BY_API).flatMap(([api, checks]) =>
  checks.map((check) => ({ ...check, api })),
);
