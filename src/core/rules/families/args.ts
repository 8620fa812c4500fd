import { explainFault } from "../../exchange/call-fault";
import type { Call, Choice, Exchange } from "../../exchange/model";
import { asArray, asObject, typeName } from "../../json/values";
import type { Violation } from "../../schema/arguments";
import { formatNumber, quoted } from "../../util/words";
import { checkMeantArguments, toolOf } from "../argument-checks";
import { type ArgumentsReading, readArguments } from "../arguments-reading";
import { isCompleteCall, provenFault } from "../completeness";
import { atText, eachCall, finishEvent, nameOf, onCallFlaw, type Report, type Rule } from "../rule";

const CONTEXT_CHARACTERS = 24;

type ArgumentsCheck = (reading: ArgumentsReading, call: Call, exchange: Exchange, choice: Choice) => Report | undefined;

/** Complete calls, and those that were broken before they were cut. */
function eachJudgedCall(check: ArgumentsCheck): Rule["check"] {
  return eachCall((call, choice, exchange) =>
    call.takesJson && (isCompleteCall(call, choice, exchange) || (exchange.ending && provenFault(call, exchange)))
      ? check(readArguments(call), call, exchange, choice)
      : undefined,
  );
}

/** A closing tag of a call format that ends a value, or that another tag follows. Gemma's string delimiter too. */
const STRAY_MARKUP =
  /<\/((?:｜DSML｜)?(?:parameter|arg_value|tool_call|function|invoke))>(?=(?:\\[nrt]|\s){0,8}(?:"\s*[,}\]]|<))|<\|\\"\|>(?="\s*[,}\]])/;

/** The opening tag of a next parameter, in a value or a key. A text about whole calls also has the call's own tag. */
const STRAY_OPENER = /(?<=\\n)<parameter=[\w.-]{1,64}>|<arg_key>/;

/** The first few violations, as one sentence. */
export function describeViolations(violations: readonly Violation[]): string {
  const more = violations.length > 3 ? `; and ${violations.length - 3} more` : "";
  return `${violations
    .slice(0, 3)
    .map(({ message }) => message)
    .join("; ")}${more}.`;
}

export const ARGS_RULES: readonly Rule[] = [
  {
    id: "args/not-string",
    severity: "error",
    summary: "The arguments are a JSON value, not a string",
    breaks: "Typed clients throw; JavaScript gets [object Object].",
    advice: "Have the server send the arguments as JSON text.",
    culprit: "server",
    member: "arguments",
    replaces: ["args/invalid-json"],
    check: onCallFlaw(
      "not-string",
      ({ detail }, call) => `The arguments of ${nameOf(call)} are ${detail}, where the API has a string.`,
    ),
  },
  {
    id: "args/resent",
    severity: "error",
    summary: "The arguments are sent more than once",
    breaks: "Everyone who appends fragments.",
    advice: "Have the server send each character once. Its tool parser, or a gateway, flushes the whole text again.",
    culprit: "server",
    check: eachJudgedCall((reading, call) => {
      if (reading.kind !== "resent") return undefined;
      const how = reading.isCumulative ? "Each fragment repeats all before it" : "The arguments start over here";
      const message = `${how}, so ${nameOf(call)} joins up as ${quoted(call.args.text.slice(0, 100), 80)}.`;
      return atText(call.args, reading.start, call.args.text.length, message);
    }),
  },
  {
    id: "args/empty",
    severity: "warning",
    summary: "A call's arguments are empty",
    breaks: 'JSON.parse("") throws in LangChain.js and in agent SDKs.',
    advice: 'Have the server send "{}" for a call without arguments, or read "" as {} in the client.',
    culprit: "server",
    member: "arguments",
    check: eachJudgedCall(({ kind }, call, exchange, choice) => {
      if (kind !== "empty") return undefined;
      const event = finishEvent(choice, exchange);
      const required = asArray(asObject(toolOf(call, exchange)?.parameters).required).filter(
        (name) => typeof name === "string",
      );
      if (required.length === 0)
        return { event, message: `The arguments of ${nameOf(call)} are empty, which is not JSON.` };
      const message = `The arguments of ${nameOf(call)} are empty, though the tool requires ${quoted(required.join(", "))}.`;
      return {
        event,
        message,
        severity: "error",
        culprit: "unknown",
        advice: "Look at the raw output: either the model wrote no arguments, or the parser lost them.",
      };
    }),
  },
  {
    id: "args/double-encoded",
    severity: "error",
    summary: "The arguments are encoded twice",
    breaks: "Tools get a string in place of an object.",
    advice:
      "Decode once more when the arguments parse to a string. A chat template that quotes the history's arguments teaches models this.",
    culprit: "unknown",
    check: eachJudgedCall(({ kind }, call) => {
      if (kind !== "double-encoded") return undefined;
      return atText(
        call.args,
        0,
        1,
        `The arguments of ${nameOf(call)} are a JSON string that holds the object: ${quoted(call.args.text.slice(0, 100))}.`,
      );
    }),
  },
  {
    id: "args/incomplete",
    severity: "error",
    summary: "The arguments stop before their JSON closes",
    breaks: "Every JSON parser.",
    advice:
      "If the same request works unstreamed, the server's streaming parser drops the last fragment. Otherwise raise the token limit.",
    culprit: "unknown",
    check: eachJudgedCall(({ kind }, call, exchange, choice) => {
      if (kind !== "incomplete") return undefined;
      const { args } = call;
      const end = args.text.length;
      const message = `The arguments of ${nameOf(call)} stop unfinished after ${quoted(args.text.slice(Math.max(0, end - CONTEXT_CHARACTERS)))}.`;
      return { event: finishEvent(choice, exchange), message, span: { track: args, start: end - 1, end } };
    }),
  },
  {
    id: "args/invalid-json",
    severity: "error",
    summary: "The arguments are not a JSON object",
    breaks: "Every JSON parser; servers refuse the call when it comes back as history.",
    advice: "Constrain decoding (strict: true, or the server's grammar), or return the parse error to the model.",
    culprit: "unknown",
    check: eachJudgedCall(({ kind }, call) => {
      const { args, json } = call;
      if (kind === "not-object") {
        return atText(
          args,
          0,
          1,
          `The arguments of ${nameOf(call)} are ${typeName(JSON.parse(args.text.toString()))}, not an object.`,
        );
      }
      if (kind !== "invalid" || !json.fault) return undefined;
      const { offset } = json.fault;
      const near = quoted(args.text.slice(Math.max(0, offset - CONTEXT_CHARACTERS), offset + CONTEXT_CHARACTERS));
      const { number, end, description } = explainFault(call, json.fault);
      const message = `The arguments of ${nameOf(call)} break at character ${formatNumber(number)}: ${description}, in ${near}.`;
      const report = atText(args, offset, end, message);
      if (json.fault.character !== "<" || json.depth > 0) return report;
      return {
        ...report,
        culprit: "server",
        advice:
          "The tool parser passed its own markup on. Check that it is the right one for this model, and update it.",
      };
    }),
  },
  {
    id: "args/markup",
    severity: "warning",
    summary: "A value holds the markup of a call format",
    breaks: "The tool gets a wrong value, and misses the arguments that it swallowed.",
    advice: "Look at the raw output: either the model broke a tag, or the server's parser missed one.",
    culprit: "unknown",
    replaces: ["args/schema"],
    check: eachJudgedCall(({ kind }, call) => {
      const text = kind === "sound" ? call.args.text.toString() : "";
      const opener = STRAY_OPENER.exec(text);
      const match = STRAY_MARKUP.exec(text) ?? (opener && !/<(?:function=|tool_call>)/.test(text) ? opener : null);
      // A document that is written through a tool opens its own tags.
      if (!match || (match[1] && text.lastIndexOf(`<${match[1]}`, match.index) >= 0)) return undefined;
      const near = quoted(
        text.slice(Math.max(0, match.index - CONTEXT_CHARACTERS), match.index + 2 * CONTEXT_CHARACTERS),
        80,
      );
      return atText(
        call.args,
        match.index,
        match.index + match[0].length,
        `A value of ${nameOf(call)} holds markup: ${near}.`,
      );
    }),
  },
  {
    id: "args/schema",
    severity: "warning",
    summary: "The arguments break the tool's schema",
    breaks: "Dispatchers that validate.",
    advice: "Constrain decoding (strict: true, or the server's grammar), or return the violation to the model.",
    culprit: "model",
    check: eachJudgedCall(({ kind }, call, exchange) => {
      const violations = checkMeantArguments(call, exchange)?.violations ?? [];
      const [first] = violations;
      if (!first) return undefined;
      const offset = kind === "sound" ? first.offset : call.args.text.length - 1;
      const report = atText(call.args, offset, offset + 1, `In ${nameOf(call)}, ${describeViolations(violations)}`);
      if (!toolOf(call, exchange)?.strict) return report;
      return {
        ...report,
        severity: "error",
        culprit: "server",
        advice: "The tool is strict, and this server does not enforce that. Validate in the client.",
      };
    }),
  },
];
