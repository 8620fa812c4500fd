import type { Api } from "../shapes/apis";
import { CHAT, chatProtocol } from "./chat";
import { COMPLETIONS, completionsProtocol } from "./completions";
import type { Dialect, Protocol } from "./deltas";
import { RESPONSES, ResponsesProtocol } from "./responses";

export const APIS: Readonly<Record<Api, { dialect: Dialect; protocol(): Protocol }>> = {
  chat: { dialect: CHAT, protocol: () => chatProtocol },
  completions: { dialect: COMPLETIONS, protocol: () => completionsProtocol },
  responses: { dialect: RESPONSES, protocol: () => new ResponsesProtocol() },
};
