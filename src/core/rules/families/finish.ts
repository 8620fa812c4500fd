import { pluralize, quoted } from "../../util/words";
import { isStrayChoice, isTruncated, stoppedAtLimit, unfinishedCall } from "../completeness";
import { limitEvidence } from "../limit";
import { eachChoice, type Rule } from "../rule";
import { callsContradict } from "../verdict";

/** Stands for the member that holds the finish reason in the exchange's own API. */
export const FINISH_MEMBER = "finish";
const member = FINISH_MEMBER;

export const FINISH_RULES: readonly Rule[] = [
  {
    id: "finish/missing",
    severity: "error",
    summary: "A choice has no finish_reason",
    breaks: "The Node SDK throws; agents retry.",
    advice: "Have the server send a finish reason for every choice before it ends the response.",
    culprit: "server",
    member,
    needs: ["envelope"],
    check: eachChoice((choice, exchange) => {
      const { ending, stream, doneEvent, flaws, frames } = exchange;
      const isOver = stream ? doneEvent !== undefined : ending !== undefined;
      if (!isOver || choice.firstFinish || choice.otherOutputs.has("audio") || isStrayChoice(choice, exchange))
        return undefined;
      if (flaws.has("server-error") || isTruncated(exchange) || exchange.hasLost("events")) return undefined;
      return {
        event: doneEvent ?? frames.count,
        message: `The answer ends, and choice ${choice.index} never got a ${exchange.api.words.member}.`,
      };
    }),
  },
  {
    id: "finish/repeated",
    severity: "warning",
    summary: "A choice finishes twice",
    breaks: "Tools run twice, or a late stop discards them.",
    advice: "Send one finish reason per choice. A gateway that appends its own is the usual cause.",
    culprit: "server",
    member,
    check: eachChoice(({ flaws, firstFinish }, { lastUsage }) => {
      const again = flaws.get("finish-repeated");
      if (!again || !firstFinish) return undefined;
      // OpenRouter documents that its usage chunk repeats the reason.
      if (again.count === 1 && again.detail === firstFinish.said && again.event === lastUsage?.event) return undefined;
      const message = `The choice finishes with ${quoted(again.detail)} after finishing with ${quoted(firstFinish.said)} at event ${firstFinish.event}.`;
      return { event: again.event, message };
    }),
  },
  {
    id: "finish/invalid-value",
    severity: "warning",
    summary: "The finish_reason is not one that the API defines",
    breaks: "Typed clients throw; Go clients end early on an empty one.",
    advice:
      "Send null until the end, then one of the API's own values: in Chat, stop, length, tool_calls or content_filter.",
    culprit: "server",
    member,
    check: eachChoice(({ flaws, firstFinish }, exchange) => {
      const empty = flaws.get("empty-finish");
      if (empty)
        return {
          event: empty.event,
          message: `${exchange.api.words.member} is "", where an unfinished choice should have null.`,
        };
      const isUnexplainedError = firstFinish?.meaning === "error" && !exchange.flaws.has("server-error");
      if (firstFinish?.meaning !== "unknown" && !isUnexplainedError) return undefined;
      return {
        event: firstFinish.event,
        message: `${exchange.api.words.member} is ${quoted(firstFinish.said)}, which the API does not define.`,
      };
    }),
  },
  {
    id: "finish/stop-with-tool-calls",
    severity: "error",
    summary: "A tool call is reported as stop",
    breaks: "Agent loops end without running the call.",
    advice: "Update the server, or have the client look for calls and not at the finish reason.",
    culprit: "server",
    member,
    check: eachChoice((choice, exchange) => {
      const { firstFinish, calls } = choice;
      if (firstFinish?.meaning !== "stop" || !callsContradict(choice, exchange)) return undefined;
      const { words } = exchange.api;
      const isCertain = exchange.request !== undefined || !words.mayStopAfterForcedCall;
      const proviso = isCertain
        ? ""
        : " That is legal only if tool_choice forced the call, and the trace has no request.";
      return {
        event: firstFinish.event,
        severity: isCertain ? "error" : "warning",
        message: `${words.member} is ${quoted(firstFinish.said)}, yet the choice has ${pluralize(calls.length, "tool call")}: it should be "${words.toolCalls}".${proviso}`,
      };
    }),
  },
  {
    id: "finish/tool-calls-without-calls",
    severity: "error",
    summary: "The finish promises a tool call, and there is none",
    breaks: "Agents wait or loop with nothing to run.",
    advice:
      "The server's tool parser probably saw a call begin and then dropped it. Check that it is the right parser for this model.",
    culprit: "server",
    member,
    check: eachChoice(({ firstFinish, calls }, exchange) => {
      if (!exchange.ending || firstFinish?.meaning !== "tool_calls" || calls.length > 0 || exchange.hasGaps)
        return undefined;
      if (exchange.output.choices.some((other) => other.calls.length > 0 && isStrayChoice(other, exchange)))
        return undefined;
      return {
        event: firstFinish.event,
        message: `${exchange.api.words.member} is ${quoted(firstFinish.said)}, but the choice has no tool call.`,
      };
    }),
  },
  {
    id: "finish/stop-at-limit",
    severity: "warning",
    summary: "An answer cut at the token limit is reported as whole",
    breaks: "Callers take a cut answer for a whole one.",
    advice: "Raise the limit. Until the server is fixed, compare the token count with the limit in the client.",
    culprit: "server",
    member,
    check: eachChoice((choice, exchange) => {
      const finish = choice.firstFinish;
      if (!exchange.ending || !finish || !stoppedAtLimit(choice, exchange)) return undefined;
      const { reason } = limitEvidence(choice, exchange);
      return {
        event: finish.event,
        message: `The server says "${finish.said}" and should say "${exchange.api.words.length}": ${reason}; the text does not end like a finished one.`,
      };
    }),
  },
  {
    id: "finish/tool-calls-truncated",
    severity: "error",
    summary: "A tool call cut at the token limit is reported as whole",
    breaks: "Agents run half a call instead of raising the limit.",
    advice: "Raise the limit, and never run a call whose arguments do not parse.",
    culprit: "server",
    member,
    replaces: ["args/incomplete"],
    check: eachChoice((choice, exchange) => {
      const finish = choice.firstFinish;
      if (!exchange.ending || (finish?.meaning !== "stop" && finish?.meaning !== "tool_calls")) return undefined;
      const call = unfinishedCall(choice);
      const { state, reason } = limitEvidence(choice, exchange);
      if (!call || (state !== "reached" && state !== "passed")) return undefined;
      return {
        event: finish.event,
        call: call.position,
        message: `The server says "${finish.said}" and should say "${exchange.api.words.length}": ${reason}; the arguments of ${quoted(call.name)} are unfinished.`,
      };
    }),
  },
  {
    id: "finish/delta-after-finish",
    severity: "error",
    summary: "Output arrives after the finish_reason",
    breaks: "Clients that stop at the finish lose the rest.",
    advice: "Have the server flush its parsers before it sends the finish reason, or read on to the end of the stream.",
    culprit: "server",
    member: "delta",
    replaces: ["finish/repeated"],
    check: eachChoice(({ flaws, firstFinish }) => {
      const late = flaws.get("output-after-finish");
      return (
        late && {
          event: late.event,
          message: `The choice finished at event ${firstFinish?.event}, and more output follows.`,
        }
      );
    }),
  },
  {
    id: "finish/late-filter",
    severity: "info",
    summary: "A content filter blocks the output after it has finished",
    breaks: "Clients that stop at the first finish show text that was blocked.",
    advice: "With an asynchronous filter, read the stream to its end, and take back the text if the filter acts.",
    culprit: "unknown",
    member,
    check: eachChoice(({ flaws, firstFinish }) => {
      const late = flaws.get("late-filter");
      return (
        late && {
          event: late.event,
          message: `A filter blocks the output, which finished at event ${firstFinish?.event}.`,
        }
      );
    }),
  },
  {
    id: "finish/length",
    severity: "info",
    summary: "The answer was cut at a token limit",
    breaks: "Nobody; it explains cut output.",
    advice: "Raise the limit, or shorten the prompt if the context is full.",
    culprit: "request",
    member,
    check: eachChoice((choice, exchange) => {
      if (choice.firstFinish?.meaning !== "length") return undefined;
      const { event } = choice.firstFinish;
      const { state, reason } = limitEvidence(choice, exchange);
      if (state === "unknown") return { event, message: "The answer was cut at a token limit.", culprit: "unknown" };
      if (state !== "below") return { event, message: `The answer was cut at the limit: ${reason}.` };
      const message = `The answer was cut early: ${reason}, so the server's own cap or the end of the context ended it.`;
      return { event, message, culprit: "unknown" };
    }),
  },
];
