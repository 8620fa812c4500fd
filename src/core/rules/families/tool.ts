import { historyCallsOf } from "../../apis/request";
import type { Call, Choice, Exchange } from "../../exchange/model";
import { pluralize, quoted, truncate } from "../../util/words";
import { toolOf } from "../argument-checks";
import { readArguments } from "../arguments-reading";
import { isComplete, isCompleteCall, isPlaceholder } from "../completeness";
import { findCallInContent, findCallInReasoning } from "../leaks";
import {
  checkEachCall,
  checkEachChoice,
  finishEvent,
  hasCalls,
  nameOf,
  onCallFlaw,
  type Report,
  type Reports,
  type Rule,
  when,
} from "../rule";

const listNames = (names: readonly string[]): string => truncate(names.join(", "), 200);

function checkCallsOfEachChoice(check: (calls: readonly Call[], exchange: Exchange) => Reports): Rule["check"] {
  return when(
    hasCalls,
    checkEachChoice(({ calls }, exchange) => check(calls, exchange)),
  );
}

const MAX_NAME_CHARACTERS = 1000;

export const TOOL_RULES: readonly Rule[] = [
  {
    id: "tool/index-missing",
    isAbsence: true,
    severity: "error",
    summary: "A tool call delta has no index",
    breaks: "The OpenAI Python SDK and the AI SDK throw an error, and the OpenAI Node.js SDK drops the call.",
    advice: "Give every tool call delta an integer index, counting calls from 0.",
    culprit: "server",
    member: "tool_calls",
    check: onCallFlaw("index-missing", (_, call) => `A delta of ${nameOf(call)} has no integer index.`),
  },
  {
    id: "tool/index-reused",
    severity: "error",
    summary: "Two tool calls use the same index",
    breaks: "Clients merge the calls into one invalid call, or drop them.",
    advice: "Give each call its own index. In a client, start a new call when the id changes.",
    culprit: "server",
    member: "index",
    replaces: ["tool/id-duplicate"],
    check: onCallFlaw(
      "index-reused",
      ({ detail }, call) =>
        `Index ${call.wireIndex} already belongs to the finished call ${quoted(detail)}, but ${nameOf(call)} uses it too.`,
    ),
  },
  {
    id: "tool/index-gap",
    severity: "error",
    summary: "Tool call indexes are not consecutive from 0",
    breaks: "Accumulators that store calls in an array get empty entries or lose calls.",
    advice:
      "Number the calls 0, 1, 2 and so on. A gateway may be sending content block indexes, which also count text blocks.",
    culprit: "server",
    member: "index",
    check: checkCallsOfEachChoice((calls, exchange) => {
      const used = new Set(calls.flatMap(({ wireIndex }) => wireIndex ?? []));
      const stray = calls.find(({ wireIndex = 0 }) => wireIndex < 0 || (used.size > 0 && wireIndex >= used.size));
      if (!exchange.ending || !stray || exchange.hasGaps) return undefined;
      return {
        event: stray.event,
        message: `Tool call indexes should count up from 0, but the calls use ${listNames([...used].map(String))}.`,
      };
    }),
  },
  {
    id: "tool/header-missing",
    isAbsence: true,
    severity: "error",
    summary: "A tool call starts without its id, type or name",
    breaks: "The AI SDK throws an error, and tool results cannot be matched to their calls.",
    advice: "Send the id, the type and the name together, in the first event of each call.",
    culprit: "server",
    member: "tool_calls",
    check: checkEachCall((call, choice, exchange) => {
      const missing = call.flaws.get("header-missing")?.detail.split(" ") as ("id" | "type" | "name")[] | undefined;
      // Whoever retypes a call with a placeholder for its id tends to leave out its type.
      const isRetyped = exchange.isPasted && choice.calls.some(({ id }) => /xxx|\.{3}|…/i.test(id));
      const isOptional = { id: exchange.api.hasOptionalCallIds, type: isRetyped, name: false };
      const fields = missing?.filter((field) => !isOptional[field]) ?? [];
      if (fields.length === 0 || exchange.hasGaps) return undefined;
      const cameLater = fields.every((field) => call[field] !== "");
      const nameField = exchange.api.hasRoles ? "function.name" : "name";
      const names = fields.map((field) => (field === "name" ? nameField : field)).join(" or ");
      const previous = choice.calls[call.position - 1];
      const isSplit = call.name === "" && previous?.name && !previous.args.text.length && call.args.text.length > 0;
      const remark = isSplit
        ? ` The call before it has a name and no arguments, so one call seems to be split in two.`
        : "";
      return {
        event: call.event,
        severity: cameLater ? "warning" : "error",
        message: `There is no ${names} at the start of ${nameOf(call)}.${cameLater ? " It arrives only in a later delta." : remark}`,
      };
    }),
  },
  {
    id: "tool/id-changed",
    severity: "warning",
    summary: "The id of a tool call changes during the stream",
    breaks: "Clients that match deltas by id split the call in two.",
    advice: "Send the id in the first delta only, or repeat the same one.",
    culprit: "server",
    member: "id",
    check: onCallFlaw(
      "id-changed",
      ({ detail }, call) =>
        `The id of ${nameOf(call)} was ${quoted(call.id)}, but a later delta has the id ${quoted(detail)}.`,
    ),
  },
  {
    id: "tool/id-duplicate",
    severity: "error",
    summary: "Two tool calls have the same id",
    breaks: "Results are matched to the wrong call, and clients that remove duplicates skip calls.",
    advice: "Make tool call ids unique across the entire conversation.",
    culprit: "server",
    member: "id",
    check: checkCallsOfEachChoice((calls, { request }) => {
      const earlier = new Set(request && historyCallsOf(request).map(({ id }) => id));
      const owners = new Map<string, Call>();
      return calls.flatMap((call): Report[] => {
        const { id, event, position } = call;
        const owner = owners.get(id);
        if (id === "") return [];
        const subject = `The id ${quoted(id)} of ${nameOf(call)}`;
        if (owner) return [{ event, call: position, message: `${subject} is also used by call ${owner.position}.` }];
        owners.set(id, call);
        const message = `${subject} is already in the request's history.`;
        return earlier.has(id) ? [{ event, call: position, severity: "warning", message }] : [];
      });
    }),
    replaces: ["tool/id-numbering"],
  },
  {
    id: "tool/id-numbering",
    severity: "info",
    summary: "A numbered tool call id does not continue the numbering of the history",
    breaks:
      "Kimi models call tools less reliably, because they expect the N in functions.NAME:N to count all calls in the conversation.",
    advice: "Make the server continue the numbering from the calls in the history.",
    culprit: "server",
    member: "id",
    check: checkEachCall(({ id, position, event }, _, { request, hasGaps }) => {
      const number = /^functions\..+:(\d+)$/.exec(id)?.[1];
      if (number === undefined || !request || request.storedState || hasGaps) return undefined;
      const before = historyCallsOf(request).length;
      if (Number(number) === before + position) return undefined;
      const message = `The history contains ${pluralize(before, "tool call")}, so the id ${quoted(id)} should end in :${before + position}.`;
      return { event, message };
    }),
  },
  {
    id: "tool/name-repeated",
    severity: "warning",
    summary: "The name of a tool call is sent more than once",
    breaks: "Clients that concatenate deltas, such as the OpenAI Python SDK, get the name twice.",
    advice: "Send the name in the first delta only.",
    culprit: "server",
    member: "name",
    check: checkEachCall((call, choice, exchange) => {
      const again = call.flaws.get("name-repeated");
      if (!again) return undefined;
      const reading = call.takesJson && isCompleteCall(call, choice, exchange) ? readArguments(call) : undefined;
      if (reading?.kind === "resent" && (reading.isCumulative || again.event === call.args.eventHolding(reading.start)))
        return undefined;
      return {
        event: again.event,
        message: `A later delta of call ${call.position} repeats its name, ${quoted(call.name)}.`,
      };
    }),
  },
  {
    id: "tool/name-empty",
    severity: "info",
    summary: "A later delta of a tool call has an empty name",
    breaks: "Clients that overwrite the name with each delta end up with an empty name.",
    advice: "Omit the name from later deltas. In a client, keep the first name that is not empty.",
    culprit: "server",
    member: "name",
    check: onCallFlaw("name-empty", (_, call) => `A later delta of ${nameOf(call)} has the name "".`),
  },
  {
    id: "tool/name-split",
    severity: "error",
    summary: "The name of a tool call is split across deltas",
    breaks: "The OpenAI Node.js SDK keeps only the last fragment of the name, and the AI SDK keeps only the first.",
    advice: "Make the tool parser buffer the name until it is complete.",
    culprit: "server",
    member: "name",
    check: onCallFlaw(
      "name-split",
      ({ detail }, call) => `A later delta adds ${quoted(detail)} to the name of ${nameOf(call)}.`,
    ),
  },
  {
    id: "tool/name-unknown",
    severity: "error",
    summary: "The model called a tool that the request does not define",
    breaks: "The client cannot find the tool to run.",
    advice:
      "Return an error result that lists the valid tool names, or constrain decoding to the tools in the request.",
    culprit: "model",
    member: "name",
    check: checkEachCall((call, choice, exchange) => {
      const { request, tools } = exchange;
      const { name, event, args } = call;
      if (name === "" || toolOf(call, exchange) || isPlaceholder(name, exchange)) return undefined;
      if (/\s|<[|｜/]|[|｜]>|<\w+>/.test(name)) {
        const advice =
          "The server's tool parser included extra text in the name. Check that it is the right parser for this model, and update the server.";
        const message = `The tool name ${quoted(name)} contains markup or whitespace.`;
        return { event, culprit: "server", advice, message };
      }

      const once = name.length <= MAX_NAME_CHARACTERS && /^(.{4,}?)\1+$/.exec(name)?.[1];
      if (once && (tools.length === 0 || tools.some((tool) => tool.name === once))) {
        const advice =
          "Look at the deltas. Either the server sends the name in each one, or it gives several calls the same index, and whoever joined them kept every copy.";
        return {
          event,
          severity: tools.length > 0 ? "error" : "warning",
          culprit: "unknown",
          advice,
          message: `The tool name ${quoted(name)} is ${quoted(once)}, repeated.`,
        };
      }
      const mayGrow = args.text.length === 0 && !isCompleteCall(call, choice, exchange);
      if (mayGrow || (!request && tools.length === 0) || request?.hasUnnamedTools) return undefined;
      const names = listNames(tools.map((tool) => tool.name));
      if (tools.length > 0)
        return { event, message: `The model called ${quoted(name)}, but the available tools are ${names}.` };
      const message = `The model called ${quoted(name)}, but the request defines no tools. A gateway or the prompt may have offered some.`;
      return { event, message, culprit: "unknown" };
    }),
  },
  {
    id: "tool/choice-ignored",
    severity: "error",
    summary: "The response ignores tool_choice or parallel_tool_calls",
    breaks: "Code that extracts data with a forced call fails, as do agents that run one call at a time.",
    advice:
      "This server does not enforce the option. Check the calls in the client, or remove the tools that must not be called.",
    culprit: "server",
    needs: ["request"],
    replaces: ["text/empty"],
    check: checkEachChoice(
      (choice, exchange) => checkForbiddenCall(choice, exchange) ?? checkMissingCall(choice, exchange),
    ),
  },
];

function checkForbiddenCall(choice: Choice, exchange: Exchange): Report | undefined {
  const { mode, names, serialSetting } = exchange.request?.toolChoice ?? {};
  const [first, second] = choice.calls;
  const report = (call: Call, setting: string, what = ""): Report => ({
    event: call.event,
    message: `${setting}, but the response contains ${what}${nameOf(call)}.`,
  });
  if (first && mode === "none") return report(first, 'tool_choice is "none"');
  const isNamed = (call: Call): boolean =>
    call.name !== "" && (call.args.text.length > 0 || isCompleteCall(call, choice, exchange));
  const other = names && choice.calls.find((call) => isNamed(call) && !names.includes(call.name));
  if (other) return report(other, `tool_choice allows only ${listNames(names)}`);
  return second && serialSetting ? report(second, serialSetting, "a second tool call: ") : undefined;
}

function checkMissingCall(choice: Choice, exchange: Exchange): Report | undefined {
  const { mode, names } = exchange.request?.toolChoice ?? {};
  if (mode !== "required" || choice.calls.length > 0 || choice.refusal || choice.otherOutputs.size > 0)
    return undefined;
  if (!isComplete(choice, exchange) || findCallInContent(choice, exchange) || findCallInReasoning(choice, exchange))
    return undefined;
  return {
    event: finishEvent(choice, exchange),
    message: `tool_choice requires a tool call${names ? ` to ${listNames(names)}` : ""}, but the response has none.`,
  };
}
