import type { Client } from "../diagnose/clients/types";
import { MESSAGES_SDKS } from "./messages/sdk";
import { CHAT_SDKS, COMPLETIONS_SDKS, RESPONSES_SDKS } from "./openai/sdk";

/** The client libraries of each API, by their names on npm. Only the child process that runs them loads this. */
export const SDKS: Readonly<Record<string, Readonly<Record<string, Client>>>> = {
  chat: CHAT_SDKS,
  completions: COMPLETIONS_SDKS,
  responses: RESPONSES_SDKS,
  messages: MESSAGES_SDKS,
};
