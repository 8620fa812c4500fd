import type { Exchange } from "../exchange/model";
import { MAX_NESTING } from "../json/values";
import { formatDuration } from "../util/words";
import { checkContent, checkMeantArguments } from "./argument-checks";
import { holdsRedaction, isComplete, isCompleteCall, isPlaceholder } from "./completeness";
import { nameOf } from "./rule";

const MAX_SCHEMA_NOTES = 20;
const CAPTURE = 'To capture all of it, use "deltascope record".';

/** A part of an exchange that the rules did not check. */
export interface Unchecked {
  what: string;
  why: string;
  /** The trace should contain this part, but it could not be read. The exchange then cannot pass. */
  isUnread?: boolean;
}

/** Lists everything that was not checked, so that a lack of findings is not mistaken for a correct exchange. */
export function uncheckedOf(exchange: Exchange): Unchecked[] {
  const { ending, flaws, sent, request } = exchange;
  const { bodyError, rawModelText, errorText, only } = exchange.origin;
  if (!ending) return [];
  if (exchange.saved) return exchange.saved.unchecked;
  if (only === "log") return [{ what: "The response", why: "The text contains no response.", isUnread: true }];
  if (only === "output")
    return [
      { what: "The response", why: "The text was read as a model's answer, without a response.", isUnread: true },
    ];
  if (errorText) {
    const what = request ? "The response" : "The request and the response";
    return [{ what, why: "Only the error message was copied or logged." }];
  }
  if (only === "arguments") {
    const why = 'The text was read as the arguments of a tool call. To see how they arrived, use "deltascope record".';
    return [{ what: "The rest of the response", why }];
  }
  const items: (Unchecked | false | undefined)[] = [
    describeEarlyEnd(exchange),
    bodyError !== undefined && { what: "The request", why: `Its body was not recorded. ${bodyError}`, isUnread: true },
    Boolean(sent?.body) &&
      !request && {
        what: "The request",
        why: `Its body is not a JSON object, or is nested more than ${MAX_NESTING} levels deep.`,
      },
    exchange.turn?.change === null && {
      what: "The changes since the previous turn",
      why: "That turn's request is no longer in memory, because too many other requests came after it.",
    },
    flaws.has("too-deep") && {
      what: `Event ${flaws.get("too-deep")?.event}`,
      why: `It is nested deeper than the limit of ${MAX_NESTING} levels.`,
      isUnread: true,
    },
    exchange.hasLost("events") && {
      what: "The output as a whole",
      why: `Some events are missing from the trace. ${CAPTURE}`,
    },
    exchange.hasLost("envelope") &&
      !rawModelText && {
        what: "The finish reason and the usage",
        why: `The trace contains only the output.${exchange.hasLost("events") ? "" : ` ${CAPTURE}`}`,
      },
    exchange.output.choices.some((choice) => choice.tokenLog.scored > 0 && holdsRedaction(choice)) && {
      what: "Whether the logprobs cover the content",
      why: "The tokens of a masked credential were removed.",
    },
    lacksSchemas(exchange) && {
      what: "The calls against their tools' schemas",
      why: "The trace has no request. Give the tools with --tools, or in the Request tab.",
    },
    exchange.hasLost("characters") && {
      what: "Non-ASCII characters",
      why: "They were corrupted when the trace was saved.",
    },
  ];
  return [
    ...items.filter((item) => typeof item === "object"),
    ...describeSchemaGaps(exchange).slice(0, MAX_SCHEMA_NOTES),
  ];
}

/** Names an exchange that stands for something other than a response. */
export function describeLonePart({ origin: { errorText, only } }: Exchange): string | undefined {
  return only ? `${only} only` : errorText && "error message";
}

/** `Cancelled by the client after 3 s`, unless the response had ended by then. */
export function describeCancellation(exchange: Exchange): string | undefined {
  const { outcome, time } = exchange.ending ?? {};
  if (outcome !== "cancelled" || hasEnded(exchange)) return undefined;
  if (time === undefined) return "Cancelled by the client";
  return `Cancelled by the client after ${time < 1000 ? formatDuration(time) : `${Math.round(time / 100) / 10} s`}`;
}

/** Whether the end of the response arrived. After that, a client may disconnect and a recorder may stop. */
function hasEnded({ doneEvent, stream, output }: Exchange): boolean {
  return stream ? doneEvent !== undefined : output.allFinished;
}

function describeEarlyEnd(exchange: Exchange): Unchecked | undefined {
  const { ending, frames } = exchange;
  const what = frames.count > 0 ? "The rest of the response" : "The response";
  const cancellation = describeCancellation(exchange);
  if (cancellation) return { what, why: `${cancellation}.` };
  if (ending?.outcome !== "unrecorded" || hasEnded(exchange)) return undefined;
  const advice = exchange.isPasted && !exchange.hasLost("events") ? ` ${CAPTURE}` : "";
  const why = ending.message ?? `The trace stops before the response ended.${advice}`;
  // People paste a part of a stream on purpose.
  return { what, why, isUnread: !exchange.isPasted };
}

function lacksSchemas({ sent, tools, loadedTools, output }: Exchange): boolean {
  if (sent?.body || tools.length > 0 || loadedTools.length > 0) return false;
  return output.choices.some(({ calls }) => calls.some(({ takesJson }) => takesJson));
}

function describeSchemaGaps(exchange: Exchange): Unchecked[] {
  const schema = exchange.request?.jsonFormat?.schema;
  const gaps: Unchecked[] = [];
  for (const choice of exchange.output.choices) {
    const { calls, content, answerStart } = choice;
    for (const call of calls.filter((each) => each.takesJson && isCompleteCall(each, choice, exchange))) {
      if (call.json.fault && isPlaceholder(call.args.text.slice(0, 20), exchange))
        gaps.push({ what: `The arguments of ${nameOf(call)}`, why: "A placeholder stands in their place." });
      for (const why of checkMeantArguments(call, exchange)?.unchecked ?? [])
        gaps.push({ what: `Part of the schema of ${nameOf(call)}`, why });
    }
    if (!schema || !content || !isComplete(choice, exchange)) continue;
    for (const why of checkContent(content, schema, answerStart).unchecked)
      gaps.push({ what: "Part of the response format's schema", why });
  }
  return gaps;
}
