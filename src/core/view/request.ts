import { historyCallsOf, type ModelRequest } from "../apis/request";
import type { Exchange } from "../exchange/model";
import { formatJson } from "../json/format";
import { clipped, grouped } from "../util/words";
import type { RequestView } from "./types";

const SHOWN_CHARACTERS = 100_000;

export function requestView({ sent, request, response }: Exchange): Omit<RequestView, "tools" | "schemaTarget"> {
  // Only white space changes: parsing would round a long seed and reorder numeric keys.
  const start = sent?.body && clipped(sent.body, SHOWN_CHARACTERS + 1);
  const body = start && request ? formatJson(start).trimEnd() : start;
  return {
    line: sent?.url && `${sent.method ?? "POST"} ${sent.url}`,
    headers: sent?.headers ?? [],
    body: body && clipped(body, SHOWN_CHARACTERS),
    isClipped: (body?.length ?? 0) > SHOWN_CHARACTERS,
    facts: request ? factsOf(request) : [],
    status: response?.status,
    responseHeaders: response?.headers ?? [],
  };
}

function factsOf(request: ModelRequest): RequestView["facts"] {
  const { model, stream, limit, n, promptCount, tools, toolChoice } = request;
  const facts: [string, string | false][] = [
    ["Model", model !== "" && clipped(model, 200)],
    ["Streamed", stream ? "yes" : "no"],
    ["Token limit", limit ? `${grouped(limit.tokens)} (${limit.field})` : "none set"],
    ["Choices", n * promptCount > 1 && grouped(n * promptCount)],
    ["Tool choice", tools.length > 0 && [toolChoice.mode, toolChoice.names?.join(", ")].filter(Boolean).join(": ")],
    ["Tool calls in the history", tools.length > 0 && grouped(historyCallsOf(request).length)],
  ];
  return facts.filter((fact): fact is [string, string] => fact[1] !== false);
}
