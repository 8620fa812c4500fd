import type { HistoryCall } from "../../apis/request";
import { findLoop } from "../../conversation/loops";
import type { Change } from "../../exchange/model";
import { quoted, truncate } from "../../util/words";
import type { Rule } from "../rule";

/** Reports the first change of a kind, as one fault of the client is likely behind them all. */
function rule(
  kind: Change["kind"],
  fields: Pick<Rule, "severity" | "summary" | "breaks" | "advice" | "replaces">,
): Rule {
  return {
    id: `history/${kind}`,
    culprit: "request",
    ...fields,
    check({ turn }) {
      const changes = turn?.changes.filter((change) => change.kind === kind) ?? [];
      const shown = changes.find(({ isMild }) => !isMild) ?? changes[0];
      if (!shown) return undefined;
      const more = changes.length > 1 ? ` The same is true of ${changes.length - 1} more.` : "";
      return { event: 0, message: shown.message + more, severity: shown.isMild ? "info" : undefined };
    },
  };
}

export const HISTORY_RULES: readonly Rule[] = [
  rule("call-dropped", {
    severity: "warning",
    summary: "A call of the turn before is missing from the history",
    breaks: "The model calls the tool again, or answers without its result.",
    advice: "Send the assistant's message back with all its calls, and a result for each.",
  }),
  rule("call-altered", {
    severity: "warning",
    summary: "A call is sent back under another name or id",
    breaks: "The model learns a tool that does not exist; some chat templates read the id.",
    advice: "Send each call back as it came. Check that the client does not join a repeated name or id to itself.",
  }),
  rule("arguments-altered", {
    severity: "warning",
    summary: "A call is sent back with other arguments",
    breaks: "The model sees a call that it did not make, and the server's prefix cache is missed.",
    advice: "Join the fragments of each call by its index, and send that text back untouched.",
  }),
  rule("reasoning-dropped", {
    severity: "info",
    summary: "The reasoning is left out in the middle of a tool loop",
    breaks: "Models that think between calls lose their plan, and some servers refuse the request.",
    advice:
      "Until the user speaks again, send reasoning back in the field or item that it came in, if the server takes it.",
  }),
  rule("reasoning-altered", {
    severity: "warning",
    summary: "The reasoning is sent back changed",
    breaks: "The model goes on from thoughts that it did not have; signed reasoning is refused.",
    advice: "Join all the reasoning deltas. A client that does not know the field may keep only the last.",
  }),
  rule("signature-dropped", {
    severity: "warning",
    summary: "A signature of the turn before is missing from the history",
    breaks: "Gemini 3 rejects the request. Anthropic rejects it or goes on without the earlier thinking.",
    advice: "Until the user speaks again, send every signed block or part back whole, with its signature.",
    replaces: ["history/reasoning-dropped"],
  }),
  rule("signature-altered", {
    severity: "error",
    summary: "A signature is sent back changed",
    breaks: "The server rejects the request.",
    advice: "Store the signature as opaque text. Check that the client does not join, shorten or re-encode it.",
  }),
  {
    id: "history/loop",
    severity: "warning",
    summary: "The model repeats the same call and gets the same result",
    breaks: "The agent spends its turns and tokens without progress.",
    advice:
      "Make the result say what to do instead, and stop the agent after a few repeats. If the model seems not to see the result, check the rendered prompt. Ignore this for a tool that is meant to be polled.",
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
