/** What the words of a text show about a failure, without the catalogue. */

/** A text up to this long is one error. A longer one is a log, and is searched in windows of half this. */
export const MAX_MESSAGE_CHARACTERS = 8000;

const LLM_WORDS =
  /openai|anthropic|claude|gemini|generativelanguage|llama|vllm|sglang|litellm|openrouter|groq|mistral|deepseek|qwen|\bgpt-|bedrock|lm ?studio|lang(?:chain|graph)|pydantic.ai|ai-sdk|\bAI_\w+Error|\bllms?\b|[a-z_]llm\b|tool_?(?:name|executor)|harmony|content block|schema for function|thinking block|(?:calling|executing) tool|tool payload|open.?webui|librechat|open.?hands|all-hands|\bletta\b|\bdify\b|lobe.?(?:chat|hub)|spring.?ai|semantic.?kernel|\bmodel (?:stream|output|response)|Assistant(?:Content|Message)|sendCompletion|Sorry, your request failed|\bno choices\b|\bAI agent|\btool[ _](?:input|arg|param|message|result|role)|\/v1\/models|\b(?:cline|codex|copilot|opencode|openclaw|aider|kilo ?code|roo code|crewai|autogen|smolagents|kimi|glm-|gemma|minimax|grok|mlx)|GenerateContent|function_(?:call|response|declaration)|AIMessage|status code \(no body\)|thought.?signature|<\|\w+\|>|language model|chat.?completion|\/v1\/(?:responses|messages)|invalid_request_error|"type": ?"server_error"|ModelResponse|tool.?(?:call|use\b|choice)|function.?calling|chat.?template|<template>|(?:finish|stop).?reason|reasoning.(?:content|effort)|max.(?:\w+.)?tokens|工具调用/i;

/** Words that are about LLMs only beside a symptom, or when several come together. */
const WEAK_WORDS =
  /(?<![a-z])(?:model|agent|assistant|tool|provider|thinking|reasoning|stream|completion|conversation|chat|prompt)(?=s?(?![a-z]))|\bAI\b/gi;

/** The line that a program prints for an exception. */
export const EXCEPTION =
  /^(?:.{0,120}[\s\]])?(?:[\w.]{0,80}(?:Error|Exception)|ERROR|\w+\.(?:exceptions|errors)\.\w+): \S/m;

export const FAILURE =
  /error|exception|\b(?:fail(?:ed|ure|s)|invalid|malformed|unable|unexpected|unsupported|cannot|could not|did not|missing|is required|not found|warn(?:ing)?|panic(?:ked)?|timed out)\b|错误|失败/i;

/** Signs that a server rejected a request, where its status is not shown. */
export const REJECTION =
  /invalid_request_error|Bad ?Request|INVALID_ARGUMENT|InvalidParameter|rejected the request|struct field \w*Request\.|Bedrock.{0,60}ValidationException|deserialize the JSON body|\bmessages(?:\[\d+\]|\.\d+)[.:]|GenerateContentRequest\./;

/** A frame of a stack trace, and for Python the source line below it. */
const STACK_FRAME = /^.{0,80}?File ".*", line \d+.*(?:\n(?!.*File ").{0,80}? {4}\S.*)?|^\s+at \S.*/gm;

export function mentionsLlm(text: string): boolean {
  return LLM_WORDS.test(text);
}

export function countWeakWords(text: string): number {
  return new Set(text.toLowerCase().match(WEAK_WORDS)).size;
}

const NAMED_STATUSES: readonly [status: number, name: RegExp][] = [
  [400, /: Bad Request\b|\bBadRequestError\b/],
  [401, /: Unauthorized\b/],
  [404, /: Not Found\b|\bNotFoundError\b|404 page not found/],
  [500, /: Internal Server Error\b|\bInternalServerError\b/],
  [429, /\bRateLimitError\b/],
  [503, /\bServiceUnavailableError\b/],
];

/** The HTTP status that an SDK, a gateway or an access log gives. */
export function findStatus(text: string): number | undefined {
  const statuses = [
    ...text.matchAll(
      /(?:error code|["']code|status[ _]?(?:code)?|error|failed|HTTP(?:\/[\d.]+)?|POST \S+ [\d.]{7,15})["'\\]{0,3}[:= ([]{1,3}([45]\d\d)\b(?![.:]\d)|\b([45]\d\d)(?::? \(?(?:Bad ?|Unauthorized|Forbidden|Not Found|Unprocessable|Too Many|Invalid |Param|Internal Server|Service Unavailable|status code)|\]?:? \{["'])/gi,
    ),
  ].map((match) => Number(match[1] ?? match[2]));
  // A gateway often wraps a rejection in a status of its own.
  return (
    statuses.find((status) => status < 500) ?? statuses[0] ?? NAMED_STATUSES.find(([, name]) => name.test(text))?.[0]
  );
}

/** The servers and gateways whose own code may be the last frame of a Python traceback. */
const THROWERS: readonly [name: string, path: RegExp][] = [
  ["the server's tool parser", /tool_parser|sglang.*function_call/],
  ["vLLM", /[/\\]vllm[/\\]/],
  ["SGLang", /[/\\]sglang[/\\]/],
  ["LiteLLM", /[/\\]litellm[/\\](?!.*exception_mapping)/],
];

/** The server or gateway that crashed. An exception that it raises on purpose may only pass on another's fault. */
export function findCrashedProgram(text: string): string | undefined {
  const crash = text.search(
    /\b(?:Attribute|Type|Key|Index|Assertion|UnboundLocal)Error\b(?::|$)|substring not found|'NoneType' object/m,
  );
  const places = text.slice(0, Math.max(0, crash)).matchAll(/File "([^"\n]*)"|(?<!\S)(\S{1,300}\.py)(?::\d+\]| in )/g);
  const [, inFrame, inLog = ""] = [...places].at(-1) ?? [];
  const path = inFrame ?? inLog;
  return THROWERS.find(([, pattern]) => pattern.test(path))?.[0];
}

/** A text without its stack frames, and without the escapes of the strings that it was logged in. */
export function plainTextOf(text: string): string {
  return text
    .replace(STACK_FRAME, "")
    .replace(/\\+(["'])/g, "$1")
    .replace(/(?:\\+[nrt] *)+/g, " ");
}

/** The part of a plain text that says what failed: an API's innermost message, an exception, or a line of a log. */
export function findMessage(text: string): string {
  const members = [
    ...text.matchAll(/["'](?:message|detail)["']: ?(["'])(?=[^\s{["'])(.{4,600}?)\1(?=\s*(?:,\s*["']|\}))/gs),
  ];
  const member = members.findLast(({ 2: said = "" }) => !/["']message["']:/.test(said))?.[2];
  if (member) return member.replace(/\s*\n\s*/g, " ");
  const lines = text.split("\n").filter((line) => /\p{L}/u.test(line));
  const places = [
    lines.findLastIndex((line) => EXCEPTION.test(line)),
    lines.findIndex((line) => /\berror\b/i.test(line)),
    lines.findIndex((line) => FAILURE.test(line) || findStatus(line) !== undefined),
  ];
  const at = places.find((place) => place >= 0) ?? 0;
  // Some lines only lead to the message, and pydantic names the field and the fault on the next two.
  const leads = /validation errors? for|[:[{]\s*$|^[^:]{0,35}$/.test(lines[at] ?? "");
  const shown = lines.slice(at, at + (leads ? 3 : 1));
  const line = shown.map((each) => each.trim()).join(" ");
  return lineAround(line, Math.max(0, line.search(FAILURE)));
}

/** The line of an offset, without its start if that is far away. */
export function lineAround(text: string, at: number): string {
  const start = text.lastIndexOf("\n", at) + 1;
  return (text.slice(at - start > 250 ? at - 100 : start).split("\n", 1)[0] ?? "").trim();
}
