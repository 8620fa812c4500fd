import type { Choice, Exchange } from "../exchange/model";
import type { DeltaTrack } from "../exchange/track";
import { findRejectedCall } from "../parsers/detect/attempts";
import { quoted } from "../util/words";
import { isObjectText } from "./arguments-reading";
import { isComplete } from "./completeness";
import type { ParsedText } from "./leaks";
import { type LeakedCall, parserAdvice, parseTrack } from "./leaks";
import type { Report } from "./rule";

type Blame = Pick<Report, "culprit" | "advice" | "severity">;

export interface MarkupFault {
  message: string;
  offset?: number;
  /** The text may have had what it lacks, before a cut or before the server took a token out. */
  isMissingPart: boolean;
}

const ASK_FOR_RAW = "Look at the raw output to see what the model wrote.";

/** What is wrong with a text as a model's output, given our parse of it. Findings and raw output both go by this. */
export function findMarkupFault(
  { text, parsers, message }: ParsedText,
  { formats }: Pick<Exchange, "formats">,
): MarkupFault | undefined {
  const { warnings, toolCalls } = message;
  const warning = warnings.find(({ isNote }) => !isNote);
  if (warning) return { ...warning, isMissingPart: Boolean(warning.cutOff ?? warning.isMissingPart) };
  const broken = toolCalls.findIndex((call) => !isObjectText(call.arguments));
  if (broken >= 0) return { message: `The arguments of call ${broken} are no JSON object.`, isMissingPart: false };
  if (toolCalls.length === 0) {
    const rejected = findRejectedCall(text, parsers, formats);
    if (!rejected) return undefined;
    const message = `The ${parsers.tool} parser rejects the call: ${rejected.reason}.`;
    return { message, offset: rejected.offset, isMissingPart: rejected.cutOff === true };
  }
  const tag = /<\/([^\s<>]+)>\s*$/.exec(text.slice(-100))?.[1];
  if (tag === undefined || !/call|func|tool/.test(tag) || text.includes(`<${tag}`)) return undefined;
  return { message: `The call has no opening <${tag}>.`, isMissingPart: true };
}

/** Who is behind a call that was left in the content. The server is named only for a call that a parser reads. */
export function blameLeak(leak: LeakedCall, content: DeltaTrack, choice: Choice, exchange: Exchange): Blame {
  const unknown = (why: string): Blame => ({ culprit: "unknown", advice: `${why} ${ASK_FOR_RAW}` });
  if (!exchange.ending) return unknown("The call is still arriving.");
  if (exchange.api.leakedCall)
    return {
      culprit: "model",
      advice: "The model wrote its call as text. Retry, or set the calling mode to VALIDATED or ANY.",
    };
  if (leak.form === "fenced")
    return {
      severity: "warning",
      culprit: "unknown",
      advice:
        "No parser reads a call in a code fence. Check that the chat template shows the model its own call format.",
    };
  if (exchange.request?.toolChoice.mode === "none")
    return {
      advice:
        'With tool_choice: "none" this server still shows the model the tools, and then parses no calls. Leave the tools out of such requests.',
    };
  const parsers = parserAdvice("tool", content, exchange);
  if (leak.form === "json")
    return {
      severity: exchange.tools.length > 0 ? "error" : "warning",
      culprit: "unknown",
      advice: `Llama models write calls as bare JSON. Other models have left out their tags, or the server has. ${ASK_FOR_RAW}${parsers ? `\n${parsers}` : ""}`,
    };
  if (leak.form === "closer")
    return unknown("The opening tag is missing: the model left it out, or the server took it.");

  const parsed = parseTrack(content, exchange);
  const fault = findMarkupFault(parsed, exchange);
  if (!fault && parsed.message.toolCalls.length > 0) return { advice: parsers };
  if (!isComplete(choice, exchange))
    return unknown("The output was cut, or is not all here, so no parser reads this call.");
  if (!fault) return unknown("No parser that Deltascope knows reads this call.");
  if (fault.isMissingPart) {
    const stop = exchange.request?.stop.find((each) => /^\s*[<[]/.test(each));
    return stop
      ? { culprit: "request", advice: `${fault.message} The stop string ${quoted(stop)} probably ended it.` }
      : unknown(`${fault.message} The model left that part out, or the server took it.`);
  }
  return { culprit: "model", advice: `${fault.message} No parser could read that: retry, or constrain decoding.` };
}
