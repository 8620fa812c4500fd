import type { HistoryStep } from "../../protocol/request";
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
      const message = request && !request.usesStoredState ? unpaired(request.history) : undefined;
      return message === undefined ? undefined : { event: 0, message };
    },
  },
];

function unpaired(history: readonly HistoryStep[]): string | undefined {
  // Of the latest turn: whether each call has been answered.
  const answered = new Map<string, boolean>();
  for (const step of [...history, { kind: "message" } as const]) {
    if (step.kind === "calls") for (const id of step.ids) answered.set(id, false);
    else if (step.kind === "result") {
      if (!answered.has(step.id))
        return `The tool result for ${quoted(step.id)} answers no call of the assistant message before it.`;
      answered.set(step.id, true);
    } else {
      for (const [id, isAnswered] of answered)
        if (!isAnswered) return `The call ${quoted(id)} in the history has no result.`;
      answered.clear();
    }
  }
  return undefined;
}
