import type { HistoryCall } from "../../apis/request";
import { findLoop } from "../../conversation/loops";
import type { Change } from "../../exchange/model";
import { pluralize, quoted, truncate } from "../../util/words";
import { type Rule, type Trigger, when } from "../rule";

const hasChanges: Trigger = ({ turn }) => turn !== undefined && turn.changes.length > 0;

/** Reports only the first change of a kind, because one bug in the client probably causes all of them. */
function defineRule(
  kind: Change["kind"],
  fields: Pick<Rule, "severity" | "summary" | "breaks" | "advice" | "replaces">,
): Rule {
  return {
    id: `history/${kind}`,
    culprit: "request",
    ...fields,
    check: when(hasChanges, ({ turn }) => {
      const changes = turn?.changes.filter((change) => change.kind === kind) ?? [];
      const shown = changes.find(({ isMild }) => !isMild) ?? changes[0];
      if (!shown) return undefined;
      const more = changes.length > 1 ? ` The same problem occurs ${pluralize(changes.length - 1, "more time")}.` : "";
      return { event: 0, message: shown.message + more, severity: shown.isMild ? "info" : undefined };
    }),
  };
}

export const HISTORY_RULES: readonly Rule[] = [
  defineRule("call-dropped", {
    severity: "warning",
    summary: "A tool call from the previous turn is missing from the history",
    breaks: "The model calls the tool again, or responds without the tool's result.",
    advice: "Send the assistant message back with all of its tool calls, and a result for each call.",
  }),
  defineRule("call-altered", {
    severity: "warning",
    summary: "A tool call is sent back with a different name or id",
    breaks: "The model sees a tool that does not exist, and some chat templates depend on the id.",
    advice:
      "Send each call back unchanged. Check that the client does not concatenate a name or id that the stream repeats.",
  }),
  defineRule("arguments-altered", {
    severity: "warning",
    summary: "A tool call is sent back with different arguments",
    breaks: "The model sees a call that it did not make, and the request misses the server's prefix cache.",
    advice: "Concatenate the fragments of each call by index, and send that text back unchanged.",
  }),
  defineRule("reasoning-dropped", {
    severity: "info",
    summary: "The reasoning is missing from the history during a tool loop",
    breaks: "Models that reason between tool calls lose their plan, and some servers reject the request.",
    advice:
      "Until the next user message, send the reasoning back in the field or item that it arrived in, if the server accepts it.",
  }),
  defineRule("reasoning-altered", {
    severity: "warning",
    summary: "The reasoning is modified before it is sent back",
    breaks:
      "The model continues from reasoning that it did not write, and servers reject signed reasoning that was modified.",
    advice: "Concatenate all reasoning deltas. A client that does not know the field may keep only the last delta.",
  }),
  defineRule("signature-dropped", {
    severity: "warning",
    summary: "A signature from the previous turn is missing from the history",
    breaks: "Gemini 3 rejects the request. Anthropic rejects it or continues without the earlier thinking.",
    advice: "Until the next user message, send every signed block or part back unchanged, with its signature.",
    replaces: ["history/reasoning-dropped"],
  }),
  defineRule("signature-altered", {
    severity: "error",
    summary: "A signature is modified before it is sent back",
    breaks: "The server rejects the request.",
    advice: "Store the signature as opaque text. Check that the client does not concatenate, truncate or re-encode it.",
  }),
  {
    id: "history/loop",
    severity: "warning",
    summary: "The model repeats the same call and gets the same result",
    breaks: "The agent uses up turns and tokens without making progress.",
    advice:
      "Make the tool result tell the model what to do instead, and stop the agent after a few repeats. If the model does not seem to see the result, check the rendered prompt. Ignore this finding for a tool that is meant to be polled.",
    culprit: "model",
    check({ request }) {
      const loop = request?.history && findLoop(request.history);
      if (!loop) return undefined;
      const calls = loop.rounds.flatMap((round) => round.calls).reverse();
      const [call, result = ""] = [calls[0] as HistoryCall, loop.rounds[0]?.results[0]];
      const times = `${loop.isLonger ? "at least " : ""}${loop.repeats} times in a row`;
      const message =
        calls.length === 1
          ? `The model has called ${quoted(call.name)} with ${quoted(call.arguments)} ${times}, and got ${quoted(result)} each time.`
          : `The model has made the same ${calls.length} calls (${truncate([...new Set(calls.map(({ name }) => quoted(name)))].join(", "), 200)}) ${times}, and got the same results each time.`;
      return { event: 0, message };
    },
  },
];
