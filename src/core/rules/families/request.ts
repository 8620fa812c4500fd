import { findRejections, REJECTION_RULES } from "../../apis/rejections";
import type { HistoryMessage } from "../../apis/request";
import { quoted } from "../../util/words";
import type { Rule } from "../rule";

export const REQUEST_RULES: readonly Rule[] = [
  {
    id: "request/tool-pairing",
    severity: "error",
    summary: "The history's calls and results do not pair up",
    breaks: "OpenAI answers 400; lenient servers build a wrong prompt.",
    advice:
      "Follow each assistant message that has calls with one result for each. When trimming history, drop calls and results together.",
    culprit: "request",
    check({ request }) {
      const isPaired = request && !request.storedState && !request.api.hasOptionalCallIds;
      const message =
        isPaired && request.history ? describeUnpaired(request.history, request.builtInCallIds) : undefined;
      const fault = message ?? request?.pairingFault;
      return fault === undefined ? undefined : { event: 0, message: fault };
    },
  },
  ...Object.entries(REJECTION_RULES).map(
    ([id, [summary, advice]]): Rule => ({
      id,
      severity: "error",
      summary,
      breaks: "The provider answers 400.",
      advice,
      culprit: "request",
      check({ request, sent, response, flaws }) {
        // A server that took the request has shown that it does not mind.
        const isRejected = response ? response.status === 400 || response.status === 422 : flaws.has("server-error");
        const rejections = request && isRejected ? findRejections(request, sent?.url) : [];
        return rejections.filter(({ rule }) => rule === id).map(({ message }) => ({ event: 0, message }));
      },
    }),
  ),
];

function describeUnpaired(history: readonly HistoryMessage[], builtInIds: string[] = []): string | undefined {
  // Of the latest turn: whether each call has been answered.
  const answered = new Map<string, boolean>();
  // These may be answered in any turn, or never.
  const exemptIds = new Set(builtInIds);
  for (const message of [...history, { role: "user", text: "" } as const]) {
    if (message.role === "tool") {
      if (message.callId === undefined || exemptIds.has(message.callId)) continue;
      if (!answered.has(message.callId))
        return `The tool result for ${quoted(message.callId)} answers no call of the assistant message before it.`;
      answered.set(message.callId, true);
      continue;
    }
    if (message.role !== "assistant" || !message.isPartOfTurn) {
      for (const [id, isAnswered] of answered)
        if (!isAnswered) return `The call ${quoted(id)} in the history has no result.`;
      answered.clear();
    }
    for (const { id, type, isAsync } of message.role === "assistant" ? message.calls : []) {
      if (isAsync) exemptIds.add(id);
      else if (type !== "legacy") answered.set(id, false);
    }
  }
  return undefined;
}
