import type { RuleInfo } from "../../apis/adapter";
import { renderedPromptOf } from "../../exchange/model";
import { type Rule, type Trigger, when } from "../rule";

const RULES: readonly RuleInfo[] = [
  {
    id: "prompt/template-error",
    severity: "error",
    summary: "The server could not render the request",
    breaks: "Every request of this shape fails before the model runs.",
    advice: "Change the request as the message says, or start the server with a template that accepts it.",
    culprit: "unknown",
  },
  {
    id: "prompt/dropped",
    severity: "error",
    summary: "A part of the request is not in the prompt",
    breaks: "The model never sees that part, and no error says so.",
    advice: "Start the server with a template that writes this part, or put its text where the template reads it.",
    culprit: "server",
  },
  {
    id: "prompt/garbled",
    severity: "warning",
    summary: "A part of the request is garbled in the prompt",
    breaks: "The model reads a different text from the one that was sent, and tends to copy its format in new calls.",
    advice: "Change the template so that it writes each value once, as plain text or as JSON.",
    culprit: "server",
  },
  {
    id: "prompt/history-rewritten",
    severity: "warning",
    summary: "The template rewrote earlier turns",
    breaks: "The prefix cache misses from that point on, although the client only appended messages.",
    advice: "Use a template, or a template option, that writes a turn in the same way whatever follows it.",
    culprit: "server",
  },
  {
    id: "prompt/special-token",
    severity: "warning",
    summary: "A user message or a tool result contains a special token",
    breaks: "The model reads it as structure, so the text can end a turn or imitate another role.",
    advice: "Remove or escape the model's special tokens in text that comes from users and tools.",
    culprit: "request",
  },
  {
    id: "prompt/double-bos",
    severity: "warning",
    summary: "The prompt begins with two start tokens",
    breaks: "The model was trained with one, and its output gets worse with two.",
    advice: "Remove the start token from the template or the prompt, or stop the tokenizer from adding its own.",
    culprit: "server",
  },
  {
    id: "prompt/parser-mismatch",
    severity: "error",
    summary: "The template writes calls in a format that the server's parser does not read",
    breaks: "Calls arrive as text in the content, and no tool runs.",
    advice: "Start the server with the tool parser that fits the template.",
    culprit: "server",
  },
];

const hasPrompts: Trigger = ({ prompts }) => prompts !== undefined;

/** These need a server. `diagnose/prompt` finds their faults, which are then kept with the exchange's prompt. */
export const PROMPT_RULES: readonly Rule[] = RULES.map((info) => ({
  ...info,
  check: when(hasPrompts, (exchange) =>
    renderedPromptOf(exchange)
      ?.findings.filter(({ rule }) => rule === info.id)
      .map(({ message, severity, advice, culprit }) => ({ event: 0, message, severity, advice, culprit })),
  ),
}));

/** The declaration of the rule that a prompt's finding names. */
export function createPromptRule(id: string): RuleInfo {
  return RULES.find((rule) => rule.id === id) as RuleInfo;
}
