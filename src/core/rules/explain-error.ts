import { describeNamedParts } from "../apis/errors";
import { EXCEPTION, findKnownError, findStatus, type KnownError } from "../errors/match";
import { findQuote, type Quote } from "../errors/quotes";
import type { Exchange, Flaw } from "../exchange/model";
import { describeFault, scanJson } from "../json/scanner";
import { formatPath } from "../json/tree";
import { asArray, asObject, parseJson } from "../json/values";
import { detectFormats, parseMessage } from "../parsers";
import { quoted } from "../util/words";
import { findMarkupFault } from "./blame";
import { explainStatus } from "./http-status";
import type { Report } from "./rule";

type Explanation = Omit<Report, "event">;

const RECORD = "To capture the exchange: deltascope record --upstream BASE_URL --out bug.llmtrace";

/** What an error means, from the catalogue, from the output that it quotes, or else from its status. */
export function explainError({ detail, event }: Flaw, exchange: Exchange): Report {
  const { origin, request, response, sent, output, isHttpError } = exchange;
  const text = origin.errorText ?? detail;
  const known = findKnownError(text, true);
  const ofStatus = isHttpError && response ? explainStatus(response, sent) : undefined;
  const ofKnown = known && explainKnown(known, text, exchange);
  const parts = request ? describeNamedParts(text, request.body) : [];
  const sentences = [
    !(known && origin.errorText) && ofStatus?.cause,
    origin.errorText
      ? !known && `The message: ${quoted(errorLineOf(text), 400)}`
      : `The server says: ${quoted(detail, 2000)}`,
    ofKnown?.message,
    known && origin.errorText && `(The wording is that of ${known.emitter}.)`,
    parts.length > 0 && `In the request, ${parts.join(" and ")}.`,
  ];
  const isAlone = origin.errorText !== undefined || (!sent && !response && output.choiceCount === 0);
  const ofException: Partial<Explanation> | undefined = origin.errorText
    ? { culprit: "unknown", advice: "This message is not in the catalogue, and does not show what the server sent." }
    : undefined;
  const { advice, culprit } = ofKnown ?? ofStatus ?? ofException ?? {};
  return {
    event,
    message: sentences.filter(Boolean).join(" "),
    culprit,
    advice: advice && isAlone ? `${advice}\n${RECORD}` : advice,
    // In a trace, the other rule finds the fault by itself.
    ruleId: isAlone ? ofKnown?.ruleId : undefined,
  };
}

function explainKnown({ cause, culprit, fix, rule }: KnownError, text: string, exchange: Exchange): Explanation {
  const quote = findQuote(text);
  const judged = quote && judgeQuote(quote, exchange);
  return {
    message: [cause, describePath(text), judged?.message].filter(Boolean).join(" "),
    culprit: judged?.culprit ?? culprit,
    advice: fix,
    ruleId: judged?.ruleId ?? rule,
  };
}

function judgeQuote({ kind, text }: Quote, exchange: Exchange): Explanation | undefined {
  if (kind === "arguments") return judgeArguments(text);
  const { formats } = exchange;
  const parsers = detectFormats(text, { formats }).choice;
  const message = parseMessage([text], parsers, { formats });
  const [call] = message.toolCalls;
  if (!call) return undefined;
  const fault = findMarkupFault({ text, parsers, message }, exchange);
  if (!fault)
    return {
      culprit: "server",
      message: `The quoted call to ${quoted(call.name)} is well formed: the ${parsers.tool} parser reads it.`,
    };
  const ofArguments = message.toolCalls.map((each) => judgeArguments(each.arguments)).find(Boolean);
  return (
    ofArguments ?? {
      culprit: fault.isMissingPart ? "unknown" : "model",
      message: `In the quoted output: ${fault.message}`,
    }
  );
}

function judgeArguments(text: string): Explanation | undefined {
  const { status, fault } = scanJson(text);
  if (fault)
    return {
      culprit: "model",
      ruleId: "args/invalid-json",
      message: `The quoted arguments are not JSON: ${describeFault(fault)}.`,
    };
  if (status === "open")
    return { culprit: "unknown", ruleId: "args/incomplete", message: "The quoted arguments never close." };
  for (const [name, value] of Object.entries(asObject(parseJson(text)))) {
    const inner = typeof value === "string" && /^\s*[[{]/.test(value) ? parseJson(value) : undefined;
    if (inner !== undefined)
      return {
        message: `In the quoted arguments, ${quoted(name)} is a string that holds ${Array.isArray(inner) ? "an array" : "an object"}. The model quoted it, or the server's parser did not convert it.`,
      };
  }
  return undefined;
}

/** The first path of Zod's list of issues. */
function describePath(text: string): string | undefined {
  const steps = asArray(parseJson(/"path":\s*(\[[^\]]{1,200}\])/.exec(text)?.[1] ?? "[]"));
  const isPath = steps.length > 0 && steps.every((step) => typeof step === "string" || typeof step === "number");
  return isPath ? `It is at ${formatPath(steps)}.` : undefined;
}

/** A traceback ends in its message. */
function errorLineOf(text: string): string {
  return (text.split("\n").findLast((line) => findStatus(line) !== undefined || EXCEPTION.test(line)) ?? text).trim();
}
