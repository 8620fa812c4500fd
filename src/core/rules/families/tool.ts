import { historyCallsOf } from "../../apis/request";
import type { Call, Choice, Exchange } from "../../exchange/model";
import { quoted, truncate } from "../../util/words";
import { toolOf } from "../argument-checks";
import { readArguments } from "../arguments-reading";
import { isComplete, isCompleteCall } from "../completeness";
import { callInContent, callInReasoning } from "../leaks";
import { eachCall, eachChoice, finishEvent, nameOf, onCallFlaw, type Report, type Rule } from "../rule";

const listed = (names: readonly string[]): string => truncate(names.join(", "), 200);

export const TOOL_RULES: readonly Rule[] = [
  {
    id: "tool/index-missing",
    severity: "error",
    summary: "A tool-call delta has no index",
    breaks: "The Python SDK and the AI SDK throw; the Node SDK drops the call.",
    advice: "Give every tool-call delta an integer index, counting calls from 0.",
    culprit: "server",
    member: "tool_calls",
    check: onCallFlaw("index-missing", (_, call) => `A delta of ${nameOf(call)} has no integer index.`),
  },
  {
    id: "tool/index-reused",
    severity: "error",
    summary: "A second call opens at an index in use",
    breaks: "Calls are merged into one broken call, or dropped.",
    advice: "Give each call its own index. In a client, start a new call when the id changes.",
    culprit: "server",
    member: "index",
    replaces: ["tool/id-duplicate"],
    check: onCallFlaw(
      "index-reused",
      ({ detail }, call) =>
        `Index ${call.wireIndex} holds the finished call ${quoted(detail)}, and ${nameOf(call)} opens there too.`,
    ),
  },
  {
    id: "tool/index-gap",
    severity: "error",
    summary: "Tool-call indexes do not run from 0",
    breaks: "Accumulators built on arrays get holes or lose calls.",
    advice: "Number calls 0, 1, 2. A gateway may be passing on content-block indexes, which count text too.",
    culprit: "server",
    member: "index",
    check: eachChoice(({ calls }, exchange) => {
      const used = new Set(calls.flatMap(({ wireIndex }) => wireIndex ?? []));
      const stray = calls.find(({ wireIndex = 0 }) => wireIndex < 0 || (used.size > 0 && wireIndex >= used.size));
      if (!exchange.ending || !stray || exchange.hasGaps) return undefined;
      return {
        event: stray.event,
        message: `Indexes should count up from 0, and the calls use ${listed([...used].map(String))}.`,
      };
    }),
  },
  {
    id: "tool/header-missing",
    severity: "error",
    summary: "A call opens without its id, type or name",
    breaks: "The AI SDK throws; results cannot be paired with calls.",
    advice: "Send the id, the type and the name together, in the first event of each call.",
    culprit: "server",
    member: "tool_calls",
    check: eachCall((call, _, exchange) => {
      const missing = call.flaws.get("header-missing")?.detail.split(" ") as ("id" | "type" | "name")[] | undefined;
      const fields = missing?.filter((field) => field !== "id" || !exchange.api.hasOptionalCallIds) ?? [];
      if (fields.length === 0 || exchange.hasGaps) return undefined;
      const cameLater = fields.every((field) => call[field] !== "");
      const names = fields
        .map((field) => (field === "name" && exchange.api.hasRoles ? "function.name" : field))
        .join(" or ");
      return {
        event: call.event,
        severity: cameLater ? "warning" : "error",
        message: `There is no ${names} where ${nameOf(call)} opens${cameLater ? "; it comes only in a later delta" : ""}.`,
      };
    }),
  },
  {
    id: "tool/id-changed",
    severity: "warning",
    summary: "A call's id changes",
    breaks: "Clients keyed on the id split the call.",
    advice: "Send the id in the first delta only, or repeat the same one.",
    culprit: "server",
    member: "id",
    check: onCallFlaw(
      "id-changed",
      ({ detail }, call) => `The id of ${nameOf(call)} was ${quoted(call.id)}, and this delta has ${quoted(detail)}.`,
    ),
  },
  {
    id: "tool/id-duplicate",
    severity: "error",
    summary: "Two calls share an id",
    breaks: "Results go to the wrong call; de-duplication skips calls.",
    advice: "Make ids unique over the whole conversation.",
    culprit: "server",
    member: "id",
    check: eachChoice(({ calls }, { request }) => {
      if (calls.length === 0) return undefined;
      const earlier = new Set(request && historyCallsOf(request).map(({ id }) => id));
      const owners = new Map<string, Call>();
      return calls.flatMap((call): Report[] => {
        const { id, event, position } = call;
        const owner = owners.get(id);
        if (id === "") return [];
        if (owner)
          return [
            {
              event,
              call: position,
              message: `The id ${quoted(id)} of ${nameOf(call)} is that of call ${owner.position} too.`,
            },
          ];
        owners.set(id, call);
        const message = `The id ${quoted(id)} of ${nameOf(call)} is already in the request's history.`;
        return earlier.has(id) ? [{ event, call: position, severity: "warning", message }] : [];
      });
    }),
    replaces: ["tool/id-numbering"],
  },
  {
    id: "tool/id-numbering",
    severity: "info",
    summary: "A numbered id does not continue the history's count",
    breaks:
      "Kimi models, which expect functions.NAME:N to count over the whole conversation, call tools less reliably.",
    advice: "Have the server number ids on from the calls in the history.",
    culprit: "server",
    member: "id",
    check(exchange) {
      const { request } = exchange;
      if (!request || request.storedState || exchange.hasGaps) return undefined;
      return eachCall(({ id, position, event }) => {
        const number = /^functions\..+:(\d+)$/.exec(id)?.[1];
        if (number === undefined) return undefined;
        const before = historyCallsOf(request).length;
        if (Number(number) === before + position) return undefined;
        return {
          event,
          message: `The history holds ${before} calls, so the id ${quoted(id)} should end in :${before + position}.`,
        };
      })(exchange);
    },
  },
  {
    id: "tool/name-repeated",
    severity: "warning",
    summary: "A call's name is sent again",
    breaks: "Clients that append, such as the Python SDK, get the name twice over.",
    advice: "Send the name in the first delta only.",
    culprit: "server",
    member: "name",
    check: eachCall((call, choice, exchange) => {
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
    summary: "A later delta has an empty name",
    breaks: "Clients that overwrite the name with each delta end up with none.",
    advice: "Leave the name out of later deltas. In a client, keep the first name that is not empty.",
    culprit: "server",
    member: "name",
    check: onCallFlaw("name-empty", (_, call) => `A later delta of ${nameOf(call)} has the name "".`),
  },
  {
    id: "tool/name-split",
    severity: "error",
    summary: "A call's name comes in pieces",
    breaks: "The Node SDK keeps the last piece, the AI SDK the first.",
    advice: "Have the tool parser hold the name back until it is complete.",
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
    summary: "A call names no offered tool",
    breaks: "Dispatch fails.",
    advice: "Answer with an error result that lists the real names, or constrain decoding to the offered tools.",
    culprit: "model",
    member: "name",
    check: eachCall((call, choice, exchange) => {
      const { request, tools } = exchange;
      const { name, event, args } = call;
      const mayGrow = args.text.length === 0 && !isCompleteCall(call, choice, exchange);
      if (name === "" || mayGrow || toolOf(call, exchange)) return undefined;
      if (/\s|<[|｜/]|[|｜]>|<\w+>/.test(name)) {
        const advice =
          "The server's tool parser took more than the name. Check that it is the right one for this model, and update it.";
        return { event, culprit: "server", advice, message: `The name ${quoted(name)} holds markup or white space.` };
      }

      if ((!request && tools.length === 0) || request?.hasUnnamedTools) return undefined;
      const offered =
        tools.length > 0 ? `the tools are ${listed(tools.map((tool) => tool.name))}` : "the request offers no tools";
      return { event, message: `The call is to ${quoted(name)}, but ${offered}.` };
    }),
  },
  {
    id: "tool/choice-ignored",
    severity: "error",
    summary: "The answer goes against tool_choice or parallel_tool_calls",
    breaks: "Extraction code, and agents that run one call at a time.",
    advice:
      "This server does not enforce the option. Check the calls in the client, or leave out the tools that must not be called.",
    culprit: "server",
    needs: ["request"],
    replaces: ["text/empty"],
    check: eachChoice((choice, exchange) => forbiddenCall(choice, exchange) ?? missingCall(choice, exchange)),
  },
];

function forbiddenCall(choice: Choice, exchange: Exchange): Report | undefined {
  const { mode, names, serialSetting } = exchange.request?.toolChoice ?? {};
  const [first, second] = choice.calls;
  if (first && mode === "none")
    return { event: first.event, message: `tool_choice is "none", and the answer has ${nameOf(first)}.` };
  const isNamed = (call: Call): boolean =>
    call.name !== "" && (call.args.text.length > 0 || isCompleteCall(call, choice, exchange));
  const other = names && choice.calls.find((call) => isNamed(call) && !names.includes(call.name));
  if (other)
    return {
      event: other.event,
      message: `tool_choice allows only ${listed(names)}, and the answer has ${nameOf(other)}.`,
    };
  if (!second || !serialSetting) return undefined;
  return {
    event: second.event,
    message: `${serialSetting}, and a second call opens: ${nameOf(second)}.`,
  };
}

function missingCall(choice: Choice, exchange: Exchange): Report | undefined {
  const { mode, names } = exchange.request?.toolChoice ?? {};
  if (mode !== "required" || choice.calls.length > 0 || choice.refusal || choice.otherOutputs.size > 0)
    return undefined;
  if (!isComplete(choice, exchange) || callInContent(choice, exchange) || callInReasoning(choice, exchange))
    return undefined;
  return {
    event: finishEvent(choice, exchange),
    message: `tool_choice demands a call${names ? ` to ${listed(names)}` : ""}, and the answer has none.`,
  };
}
