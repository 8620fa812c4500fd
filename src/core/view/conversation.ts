import type { HistoryMessage } from "../apis/request";
import type { Exchange } from "../exchange/model";
import { truncate } from "../util/words";
import type { Page } from "./types";

const SHOWN_CHARACTERS = 4000;
const SHOWN_CALLS = 50;

export interface MessageView {
  /** Its place in the history. */
  index: number;
  role: HistoryMessage["role"];
  text: string;
  /** The whole text's length, which may be more than is shown. */
  length: number;
  reasoning?: string;
  calls: { name: string; arguments: string }[];
  /** For a result, the name of the tool that gave it. */
  tool?: string;
}

/** Some messages of a request's history. A negative `start` counts from the end. */
export function conversationOf({ request }: Exchange, start: number, count: number): Page<MessageView> {
  const history = request?.history ?? request?.prompts.map((text): HistoryMessage => ({ role: "user", text })) ?? [];
  const from = start < 0 ? Math.max(0, history.length + start) : start;
  const rows = history.slice(from, from + count).map((message, at): MessageView => {
    const { role } = message;
    const text = role === "assistant" ? message.content : message.text;
    const view = { index: from + at, role, text: truncate(text, SHOWN_CHARACTERS), length: text.length, calls: [] };
    if (role === "tool") return { ...view, tool: findToolName(history, from + at, message.callId) };
    if (role !== "assistant") return view;
    return {
      ...view,
      reasoning: truncate(message.reasoning, SHOWN_CHARACTERS) || undefined,
      calls: message.calls
        .slice(0, SHOWN_CALLS)
        .map((call) => ({ name: truncate(call.name, 200), arguments: truncate(call.arguments, SHOWN_CHARACTERS) })),
    };
  });
  return { total: history.length, start: from, rows };
}

function findToolName(history: readonly HistoryMessage[], before: number, callId = ""): string | undefined {
  for (let at = before - 1; at >= 0 && callId !== ""; at--) {
    const message = history[at];
    const call = message?.role === "assistant" ? message.calls.find(({ id }) => id === callId) : undefined;
    if (call) return truncate(call.name, 200);
  }
  return undefined;
}
