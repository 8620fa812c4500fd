import type { ProbeCheck } from "../diagnose/probe/check";
import { CHAT_CHECKS } from "./chat/probe";
import { TOOL_CHECKS } from "./chat/probe-tools";
import { COMPLETIONS_CHECKS } from "./completions/probe";
import { RESPONSES_CHECKS } from "./responses/probe";

/** The probe's checks, in the order they run. Each is one request. */
export const CHECKS: readonly ProbeCheck[] = [
  ...CHAT_CHECKS,
  ...TOOL_CHECKS,
  ...COMPLETIONS_CHECKS,
  ...RESPONSES_CHECKS,
];
