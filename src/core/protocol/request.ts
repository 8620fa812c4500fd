import { asArray, asInteger, asObject, asText, isObject, type JsonObject } from "../json/values";
import { readTools, type ToolDefinition } from "../shapes/tools";

export interface ToolChoice {
  mode: "auto" | "none" | "required";
  /** The only tools allowed, where the request names any. */
  names?: string[];
}

/** One step of the conversation so far, as far as tool calls go. */
export type HistoryStep = { kind: "calls"; ids: string[] } | { kind: "result"; id: string } | { kind: "message" };

/** What a request of any of the three APIs asks for. */
export interface RequestFacts {
  body: JsonObject;
  model: string;
  stream: boolean;
  /** Tokens allowed for each choice, and the field that says so. */
  limit?: { tokens: number; field: string };
  /** Choices for each prompt. */
  n: number;
  promptCount: number;
  /** The rendered prompts of a legacy completion, where they are text. */
  prompts: string[];
  tools: ToolDefinition[];
  toolChoice: ToolChoice;
  /** The schema is absent where any JSON object will do. */
  jsonFormat?: { schema?: unknown; strict: boolean };
  wantsLogprobs: boolean;
  /** The response starts with the prompt. */
  echoesPrompt: boolean;
  history: HistoryStep[];
  /** Earlier turns or tools are kept on the server, so the request does not show them all. */
  usesStoredState: boolean;
  lastUserText: string;
}

export function readRequest(body: JsonObject): RequestFacts {
  const turns = asArray(body.messages ?? body.input).map(asObject);
  const prompts = promptsOf(body.prompt);
  return {
    body,
    model: asText(body.model),
    stream: body.stream === true,
    limit: limitOf(body),
    n: Math.max(1, asInteger(body.n) ?? 1),
    promptCount: Math.max(1, prompts.length),
    prompts: prompts.map(asText),
    tools: readTools([...asArray(body.tools), ...asArray(body.functions)]),
    toolChoice: toolChoiceOf(body.tool_choice ?? body.function_call),
    jsonFormat: jsonFormatOf(asObject(body.response_format ?? asObject(body.text).format)),
    echoesPrompt: body.echo === true,
    wantsLogprobs:
      body.logprobs === true ||
      (typeof body.logprobs === "number" && body.logprobs > 0) ||
      asArray(body.include).includes("message.output_text.logprobs"),
    // A Responses turn is several items, and its message may come between its calls and their results.
    history: turns.filter((turn) => body.messages || turn.role !== "assistant").flatMap(historyStep),
    usesStoredState:
      Boolean(body.previous_response_id || body.conversation) ||
      isObject(body.prompt) ||
      turns.some((turn) => turn.type === "item_reference"),
    lastUserText: asText(body.input) || textOf(turns.findLast((turn) => turn.role === "user")?.content),
  };
}

/** How many tool calls the conversation already holds: Kimi's ids, `functions.NAME:N`, count on from it. */
export function historyCallCount(body: JsonObject): number {
  const isResponses = body.messages === undefined;
  let count = 0;
  for (const turn of asArray(body.messages ?? body.input).map(asObject)) {
    const calls = turn.tool_calls ?? [];
    if (isResponses && turn.type === "function_call") count += 1;
    else if (turn.role === "assistant") count += Array.isArray(calls) ? calls.length : 1;
  }
  return count;
}

function limitOf(body: JsonObject): RequestFacts["limit"] {
  for (const field of ["max_completion_tokens", "max_tokens", "max_output_tokens"]) {
    // llama.cpp and Ollama take -1 for "no limit".
    const tokens = asInteger(body[field]) ?? 0;
    if (tokens > 0) return { tokens, field };
  }
  return undefined;
}

/** A prompt is a text, a list of token ids, or a list of either. */
function promptsOf(prompt: unknown): readonly unknown[] {
  if (typeof prompt === "string") return [prompt];
  return typeof asArray(prompt)[0] === "number" ? [prompt] : asArray(prompt);
}

function toolChoiceOf(choice: unknown): ToolChoice {
  if (!isObject(choice)) return { mode: choice === "none" || choice === "required" ? choice : "auto" };
  if (choice.type === "allowed_tools") {
    const { mode, tools } = asObject(choice.allowed_tools ?? choice);
    return { mode: mode === "required" ? mode : "auto", names: readTools(tools).map((tool) => tool.name) };
  }
  const [named] = readTools([choice]);
  // A built-in tool is run by the server, and leaves no call to look for.
  return named && choice.type !== "mcp" ? { mode: "required", names: [named.name] } : { mode: "auto" };
}

function jsonFormatOf(format: JsonObject): RequestFacts["jsonFormat"] {
  if (format.type !== "json_object" && format.type !== "json_schema") return undefined;
  const { schema, strict } = asObject(format.json_schema ?? format);
  return { schema, strict: strict === true };
}

function historyStep(turn: JsonObject): HistoryStep[] {
  const type = asText(turn.type);
  if (turn.role === "tool") return [{ kind: "result", id: asText(turn.tool_call_id) }];
  if (/^(function|custom_tool)_call$/.test(type)) return [{ kind: "calls", ids: [asText(turn.call_id)] }];
  if (/^(function|custom_tool)_call_output$/.test(type)) return [{ kind: "result", id: asText(turn.call_id) }];
  const ids = asArray(turn.tool_calls).map((call) => asText(asObject(call).id));
  if (ids.length > 0) return [{ kind: "message" }, { kind: "calls", ids }];
  return turn.role ? [{ kind: "message" }] : [];
}

function textOf(content: unknown): string {
  return (
    asText(content) ||
    asArray(content)
      .map((part) => asText(asObject(part).text))
      .join("\n")
  );
}
