import type { Culprit } from "../apis/adapter";

/** A kind of failure that many programs report, each in its own words. It explains what the catalogue lacks. */
export interface Symptom {
  id: string;
  sign: RegExp;
  cause: string;
  /** Where it is absent, the HTTP status decides, or nothing does. */
  culprit?: Culprit;
  fix: string;
  /** Holds only where a server rejected the request, or only where none did. */
  when?: "rejected" | "accepted";
  /** Programs that have nothing to do with LLMs say the same. */
  isCommon?: boolean;
  /** Its words also occur in the messages of more exact symptoms. */
  isBroad?: boolean;
}

const TERMS: Readonly<Record<string, string>> = {
  CALL: "(?:(?:tool|function)[ _.-]?(?:call|use)s?|工具调用)",
  ARGUMENTS: "(?:arguments?|args|input|parameters?|params)",
  BAD_JSON:
    "(?:JSONDecodeError|(?:invalid|malformed|not valid|not a valid|incomplete|truncated|bad) json|valid JSON|JSON[ .]?pars|pars(?:e|ing) (?:\\w+ )?json|in JSON at|end of JSON|unterminated string|EOF while parsing|Expecting (?:value|property|'.' delimiter)|Extra data|trailing characters|invalid character '|json_invalid)",
  ABSENT: "(?:missing|without|empty|null|None|undefined|required|lacks?|no)",
};

/** Any of some patterns, in which a capitalised word is one of `TERMS` and `…` is a short gap within a line. */
function anyOf(...patterns: string[]): RegExp {
  const source = patterns.join("|").replace(/CALL|ARGUMENTS|BAD_JSON|ABSENT/g, (term) => TERMS[term] as string);
  return new RegExp(source.replaceAll("…", ".{0,100}?"), "i");
}

let symptoms: readonly Symptom[] | undefined;

/** The symptom that a text states first, since guesses tend to follow the fact. A broad one counts only without another. */
export function findSymptom(text: string, isRejected = false): (Symptom & { at: number }) | undefined {
  symptoms ??= listSymptoms();
  // A short message may be wrapped.
  const joined = text.length < 400 ? text.replaceAll("\n", " ") : text;
  const fitting = symptoms
    .filter(({ when }) => when !== (isRejected ? "accepted" : "rejected"))
    .map((symptom) => ({ ...symptom, at: joined.search(symptom.sign) }))
    .filter(({ at }) => at >= 0);
  return fitting.filter(({ isBroad, isCommon }) => !isBroad && !isCommon).sort((a, b) => a.at - b.at)[0] ?? fitting[0];
}

/** The more telling ones come first. */
function listSymptoms(): Symptom[] {
  return [
    {
      id: "context-overflow",
      sign: anyOf(
        "(?:greater|larger|more) than…context",
        "exceeds? the maximum (?:allowed )?(?:length|(?:number of )?tokens)",
        "truncating input",
        "context[ _](?:length|window|size|limit)…(?:exceed|overflow|too |full)",
        "(?:exceed|longer than|too (?:long|large))…(?:context[ _](?:length|window|size|limit)|max_model_len)",
        "(?:prompt|input) (?:is )?too long",
      ),
      cause: "The prompt and the allowed output do not fit the model's context.",
      culprit: "request",
      fix: "Shorten the history, lower the token limit, or start the server with a longer context.",
    },
    {
      id: "template-refusal",
      sign: anyOf("raise_exception", "Jinja Exception"),
      culprit: "request",
      cause: "The model's chat template rejected the messages, for the reason that the error gives.",
      fix: "Change the roles or the order of the messages as it says, or use another template.",
    },
    {
      id: "signature",
      sign: anyOf(
        "\\.signature\\W+(?:Field required|ABSENT)",
        "(?:thought|thinking|reasoning)…signature",
        "signature…(?:thought|thinking|reasoning)",
      ),
      cause: "The signature of some reasoning is missing or was changed.",
      fix: "Send each signed block back exactly as it came, and leave out the reasoning of other providers.",
    },
    {
      id: "history-reasoning",
      isBroad: true,
      sign: anyOf(
        "thinking block",
        "(?:messages?|input|assistant)…(?:reasoning|thinking)",
        "(?:reasoning|thinking)…(?:messages?\\b|passed back)",
      ),
      when: "rejected",
      cause: "The server does not accept the way in which earlier reasoning is sent back.",
      fix: "Servers differ: some require the reasoning of earlier turns, and others forbid it. Add or remove it as the message says.",
    },
    {
      id: "history-arguments",
      sign: anyOf(
        "(?:CALL|arguments)…(?:BAD_JSON|JSON (?:format|string|object)|valid dictionary)",
        "BAD_JSON…(?:CALL|arguments)",
      ),
      when: "rejected",
      cause:
        "The arguments of a tool call are not a valid JSON object. The call is probably an earlier one that was sent back in the history.",
      fix: "Find that call in the history, and repair or remove it. Then look at the response that it came from.",
    },
    {
      id: "history-call-name",
      sign: anyOf("(?:CALL|function_?(?:call|response))…name\\W…(?:empty|required|missing|null)"),
      when: "rejected",
      cause: "A tool call in the history has no name.",
      fix: "Remove that call. Then look at the response that it came from: the client may have split one call into two.",
    },
    {
      id: "history-empty",
      sign: anyOf(
        "cannot be null or empty",
        "(?:message|content|text|parts)…(?:must (?:not be|be non-?) ?empty|cannot be (?:empty|null)|must have (?:either|non-empty)|is (?:empty|blank))",
        "empty (?:\\w+ )?(?:message|content)",
      ),
      when: "rejected",
      cause: "A message in the history is empty.",
      fix: "Leave empty messages and blocks out. An earlier empty response may have been added to the history.",
    },
    {
      id: "history-pairing",
      isBroad: true,
      sign: anyOf(
        "function_?(?:response|call)",
        "tool_calls",
        "(?:output|result) of (?:a |the )?CALL",
        "tool[ _]?(?:call|use)[ _]?ids?",
        "tool[ _](?:result|message|response|output)",
        "role\\W+tool",
      ),
      when: "rejected",
      cause: "The server does not accept a tool call or a tool result in the history.",
      fix: "Check that each call has an id of its own and one result with that id, directly after the call.",
    },
    {
      id: "tool-schema",
      sign: anyOf(
        "\\btools?\\b…(?:type|name)\\b…(?:supported|must|invalid|expected)",
        "type\\W+function\\W+tools",
        "tools\\W+\\d",
        "schema keyword",
        "\\btools?\\b…schema",
        "schema…(?:\\btools?\\b|function)",
        "tools\\W+\\d+…(?:parameters|function|type)",
        "function_declarations",
        "function\\W+parameters",
      ),
      when: "rejected",
      cause: "The server does not accept one of the tool definitions.",
      fix: 'Check the definitions with "deltascope schema FILE --target TARGET".',
    },
    {
      id: "history-shape",
      isBroad: true,
      sign: anyOf(
        "(?:message|content)…(?:empty|must|expected|required)",
        "(?:messages|input|contents)\\W{1,4}\\d+",
        "\\broles?\\b",
      ),
      when: "rejected",
      cause: "The server does not accept the form or the order of a message in the history.",
      fix: "Look at the message that the error names, and compare it with what this server documents.",
    },
    {
      id: "tools-unsupported",
      sign: anyOf(
        "(?:not|n't) support\\W*(?:\\w+ )?(?:tools?\\b|function|CALL)",
        "(?:not support|unsupported)\\W+(?:tools|CALLing|tool use|tool_choice)",
        "(?:tools|CALL(?:ing)?|tool_choice)\\W+(?:is |are )?(?:not |un)supported",
      ),
      cause: "This model or server does not offer the kind of tool calling that the request asks for.",
      fix: "Switch tool calling on in the server, choose another model, or leave the setting out.",
    },
    {
      id: "parameter",
      isBroad: true,
      sign: anyOf(
        "(?:unsupported|unknown|unrecognized|unexpected) (?:request )?(?:param|field|argument|keyword|name|key)",
        "not (?:supported|permitted|allowed|enabled)|does not support|is unsupported",
      ),
      when: "rejected",
      cause: "The request has a parameter or a value that this server or model does not accept.",
      fix: "Remove or change what the message names. A client library or a gateway may have added it.",
    },
    {
      id: "model-unknown",
      sign: anyOf(
        "\\bmodel\\b…(?:not have access|no access|not available|not loaded)",
        "no models? (?:loaded|found)",
        "\\bmodel\\b…(?:not (?:be )?found|not exist)",
        "(?:invalid|unknown) model(?! arch)",
      ),
      isCommon: true,
      cause: "The server has no model of that name.",
      culprit: "request",
      fix: "Use a name from the server's list of models, and check the base URL.",
    },
    {
      id: "template",
      sign: anyOf("at row \\d+, column \\d+", "chat.?template", "jinja", "TemplateError"),
      isCommon: true,
      cause: "The chat template could not be applied to the request.",
      culprit: "unknown",
      fix: "Compare the roles, the content and the tools of the request with what the template expects.",
    },
    {
      id: "tool-definition",
      sign: anyOf("\\btool\\b…(?:schema keyword|invalid schema|schema is invalid)"),
      when: "accepted",
      culprit: "request",
      cause: "A tool's schema has something that the program does not accept.",
      fix: 'Check the definitions with "deltascope schema FILE --target TARGET".',
    },
    {
      id: "no-finish",
      sign: anyOf(
        "ABSENT (?:a )?finish.?reason",
        "stream…(?:ended|closed|disconnected)…(?:before completion|finish.?reason)",
      ),
      when: "accepted",
      culprit: "unknown",
      cause: "The stream ended without its last event or its finish reason.",
      fix: "Look at the last events of the stream, at the server's log, and at the time-outs of any proxy.",
    },
    {
      id: "stream-event",
      sign: anyOf(
        "(?:pars(?:e|ing)|decod(?:e|ing)|unmarshal\\w*|deserializ\\w+|malformed|invalid)…\\b(?:SSE|chunk|stream(?:ing)? (?:event|response|data|line))",
        "Unexpected token \\W?d\\W.{0,20}data:",
      ),
      when: "accepted",
      cause: "The client could not parse an event of the stream.",
      fix: "Look at the event as it was sent. If it is whole and valid, the client splits the stream wrongly or is too strict.",
    },
    {
      id: "history-unpaired",
      sign: anyOf(
        "no (?:previous|preceding|prior|matching|corresponding)…CALL",
        "tool_(?:use|result|calls)\\W…(?:must be followed|must follow|must have a)",
        "tool (?:call )?(?:result|id)\\b…not (?:found|follow)",
        "CALL…(?:no|not have|without|missing) (?:a |the )?(?:corresponding|matching)",
        "orphan\\w* (?:tool|function)",
      ),
      culprit: "request",
      cause: "A tool call in the history has no result, or a result has no call.",
      fix: "Follow each call with one result of the same id, also when the tool failed or was cancelled.",
    },
    {
      id: "history-malformed",
      sign: anyOf(
        "(?:chat|message|conversation) history…(?:no\\b|invalid|missing|must|corrupt)",
        "(?:invalid|malformed|corrupt\\w*) (?:chat|message|conversation) history",
        "no user (?:message|query)",
        "(?:last|first) message…must",
      ),
      culprit: "request",
      cause: "The history does not have the messages, or the order, that is required.",
      fix: "Look at the messages of the request. Trimming the history to fit the context may have removed one.",
    },
    {
      id: "arguments-type",
      sign: anyOf(
        "arguments\\W+Input should be a valid (?:string|dict)",
        "arguments…(?:expected (?:a )?string|must be (?:a )?str|type string)",
        "JSON object must be str…not dict",
      ),
      when: "accepted",
      cause: "The arguments of a tool call are a JSON value where a string is expected, or the reverse.",
      fix: "In Chat Completions and Responses, arguments are a string that holds JSON. Look at which form the server sent.",
    },
    {
      id: "event-order",
      sign: anyOf(
        "content block is not an? ",
        "unexpected event",
        "(?:content block|(?:text|reasoning) part|output item)…not found",
        "(?:delta|event)…(?:without|before)…(?:start|active|added)",
      ),
      when: "accepted",
      cause: "The client got an event of the stream before the one that opens its part, or with another id.",
      fix: "Look at the order and the ids of the events. A gateway that translates between APIs often causes this.",
    },
    {
      id: "call-id",
      sign: anyOf(
        "CALL\\W?_?(?:id|index)\\b…(?:must|has to|not found|invalid)",
        "Expected\\W+(?:id|index)\\b",
        "CALL…\\b(?:ABSENT|duplicate) (?:an? |the )?\\W?(?:id|index)\\b",
        "CALL\\W?_?(?:id|index)\\b…ABSENT",
        "(?:ABSENT|duplicate)\\W+CALL\\W?_?id",
      ),
      when: "accepted",
      cause: "A tool call reached the application without a usable id or index.",
      fix: "Look at the first delta of the call: either the server left the field out, or the client lost it while it joined the deltas.",
    },
    {
      id: "call-name",
      sign: anyOf(
        "(?:unavailable|non-?existent|undefined) tool",
        "Expected\\W+function\\.name",
        "tool ?Executor\\W+is null",
        "no (?:tool|ToolCallback|function) (?:found|named)",
        "hallucinated tool",
        "tool\\W+\\S+ (?:is )?not (?:registered|available|in)",
        "(?:unknown|unavailable|unsupported|invalid|no such) (?:tool|function)(?: name| call)?\\W*[:'\"`]",
        "\\btool\\b\\W+(?:\\S+\\s+){0,2}(?:not found(?! in the response)|does not exist)",
        "is not a valid tool",
        "ABSENT (?:tool|function)[ ._]?name",
        "(?:tool|function)[ ._]?name…ABSENT",
      ),
      when: "accepted",
      cause: "A tool call has a name that is missing or that the application does not know.",
      fix: "Compare the name in the response with the request's tools. The model may have invented it, or a parser may have damaged it.",
    },
    {
      id: "call-json",
      sign: anyOf(
        "CALL pars(?:e|ing) (?:failed|error)",
        "CALL…(?:truncated|incomplete|cut off)",
        "(?:truncated|incomplete|invalid) CALL",
        "CALL…(?:not be parsed|malformed|unpars)",
        "(?:CALL|\\btool\\b|arguments)…BAD_JSON",
        "BAD_JSON…(?:CALL|\\btool\\b|arguments)",
        "(?:pars(?:e|ing)\\b|malformed|decode|unmarshal)…(?:CALL|(?:tool|function) ARGUMENTS)",
      ),
      when: "accepted",
      cause: "A tool call or its arguments could not be parsed.",
      fix: "Look at the call's deltas and the finish reason. The model may have written it wrongly, the token limit may have cut it, or fragments may have been lost or repeated.",
    },
    {
      id: "call-schema",
      sign: anyOf(
        "(?:tool|function) ARGUMENTS…(?:not match|schema|invalid|validation)",
        "Invalid (?:tool )?ARGUMENTS for",
        "unexpected keyword argument…\\btool\\b",
        "validate tool ARGUMENTS",
        "without (?:a )?value for required",
        "(?:missing|must have) (?:value for )?(?:an? |the )?required (?:parameter|argument|property)",
        "(?:CALL|\\btool\\b)…(?:missing|required|invalid|without value for)…(?:ARGUMENTS|field|property)",
        "(?:invalid|missing|required)…ARGUMENTS…\\btool\\b",
        "validation (?:failed|error) for tool",
        "InputValidationError",
        "tool (?:ARGUMENTS )?validation",
      ),
      when: "accepted",
      cause: "The arguments of a tool call do not fit the tool's schema.",
      fix: "Look at the arguments in the response. Either the model wrote them so, or a parser or the client lost a part of them.",
    },
    {
      id: "no-call",
      sign: anyOf(
        "(?:not contain|expected(?: at least)?) (?:an?|any|one) CALL",
        "\\b(?:no|0|without (?:a|any)) (?:valid )?CALL",
        "(?:did not|didn't|failed to) (?:call|use|invoke|make)…(?:tool|function)",
      ),
      when: "accepted",
      cause: "The application expected a tool call, and found none in the response.",
      fix: "Look at the response's content. If the call is there as text, the server's tool parser missed it. Otherwise the model made no call.",
    },
    {
      id: "loop",
      sign: anyOf(
        "(?:loop|repetition) (?:was )?detected|(?:repeated|identical) (?:\\w+ )?CALL\\b(?! (?:fail|error))|(?:infinite|doom) loop|recursion limit|max(?:imum)?[ _](?:iterations|turns|steps)",
      ),
      when: "accepted",
      cause: "The application stopped a model that repeats itself or does not finish.",
      fix: "Check that each request holds the earlier calls and their results. If it does, look at the sampling settings and the chat template.",
    },
    {
      id: "filtered",
      sign: anyOf(
        "content[ _](?:filter|policy|management)|(?:finish|block)[ _]?reason\\W+(?:SAFETY|RECITATION|PROHIBITED)",
      ),
      culprit: "server",
      cause: "The provider's content filter stopped the request or the response.",
      fix: "Read the filter's category in the response, and change the prompt or the filter's settings.",
    },
    {
      id: "output-format",
      sign: anyOf(
        "pars(?:e|ing)\\W+(?:the )?(?:LLM|model|agent)\\W?s? (?:output|response)",
        "Invalid Format",
        "(?:output|response)…(?:fit|match|follow)…(?:format|schema)",
        "OutputParser|could not parse (?:LLM )?output|structured output…(?:fail|invalid|pars)|(?:fail|invalid|pars)…structured output",
      ),
      when: "accepted",
      cause: "The model's output does not have the format that the application asked for.",
      fix: "Look at the content of the response. It may be empty, truncated, or wrapped in reasoning or a code fence.",
    },
    {
      id: "token-limit",
      sign: anyOf(
        "(?:finish|stop|done)[ _]?reason\\W+(?:length|max_tokens)",
        "(?:truncated|cut off|hit|reached|exceeded)…(?:max_\\w*tokens|(?:token|output) (?:limit|maximum))",
      ),
      when: "accepted",
      cause: "The response was stopped at the token limit.",
      fix: "Raise the token limit or the server's context length. Reasoning counts towards both.",
    },
    {
      id: "empty",
      sign: anyOf(
        "without (?:valid|any) content",
        "not returning a valid",
        "\\b(?:response|completion|reply)\\b…\\b(?:None or empty|empty|blank)\\b",
        "(?:did not|didn.t) (?:return|provide|produce|generate|contain) (?:any|a) (?!CALL)",
        "empty or \\w+ response",
        "no (?:\\w+ )?(?:text|generations?|candidates)\\b",
        "ended with(?:out)? (?:no|any) ",
        "empty (?:\\w+ )?(?:response|completion|reply|content|message|output)",
        "(?:response|completion|reply|content|output) (?:\\w+ )?(?:is|was) empty",
        "(?:no|without) (?:response|content|output|choices|assistant message)",
        "returned empty",
      ),
      when: "accepted",
      cause: "The application found no content in the response.",
      fix: "Look at the whole response. The output may be in the reasoning, in a call that a parser dropped, or behind an error that the client ignored.",
    },
    {
      id: "grammar",
      sign: anyOf("grammar|guided.?(?:decoding|json)|\\bFSM\\b"),
      isCommon: true,
      culprit: "unknown",
      cause: "Constrained decoding failed: the schema could not be compiled, or the output left the grammar.",
      fix: 'Check the schema with "deltascope schema FILE --target TARGET", and update the server.',
    },
    {
      id: "capacity",
      sign: anyOf(
        "credit balance|too many tokens",
        "rate.?limit|quota|overloaded|high demand|too many requests|RESOURCE_EXHAUSTED|insufficient (?:balance|credits?)",
      ),
      isCommon: true,
      culprit: "unknown",
      cause: "The provider has no capacity or quota left for this request.",
      fix: "Wait and try again, or check the account.",
    },
    {
      id: "memory",
      sign: anyOf(
        "requires more (?:system )?memory",
        "KV cache…(?:full|larger|space)",
        "(?:model|runner|engine)\\w* (?:process )?(?:has )?(?:crashed|terminated|died|unexpectedly stopped)|EngineDead",
        "out of memory|\\bOOM\\b|CUDA error",
      ),
      isCommon: true,
      culprit: "server",
      cause: "The server ran out of memory or crashed.",
      fix: "Read the server's log. Use a shorter context, a smaller batch or a smaller model.",
    },
    {
      id: "key",
      sign: anyOf(
        "(?:invalid|missing|no|incorrect) api.?key|api.?key…(?:invalid|missing|not (?:set|found|valid))|AuthenticationError|Unauthorized",
      ),
      isCommon: true,
      culprit: "request",
      cause: "The API key is missing or was not accepted.",
      fix: "Set the key that belongs to the service at the base URL.",
    },
    {
      id: "stream-cut",
      sign: anyOf(
        "closed connection",
        "ended without sending",
        "stream…(?:without|before)…(?:finish|complet|DONE|stop)",

        "stream…(?:ended|closed|disconnected|terminated|interrupted|aborted)",
        "premature close|ECONNRESET|socket hang up|other side closed|unexpected EOF|incomplete chunked|TransferEncodingError|Server disconnected|connection (?:reset|closed)|TypeError: terminated|error decoding response body(?! for url)",
      ),
      isCommon: true,
      cause: "The response ended before the client had what it waited for.",
      culprit: "unknown",
      fix: "Look at the last events of the stream, at the server's log, and at the time-outs of any proxy.",
    },
    {
      id: "timeout",
      sign: anyOf(
        "_TIMEOUT\\b(?!\\W{1,4}\\d)",
        "timed out|Timeout(?:Error|Exception)|(?:read|request|idle|stream|gateway) ?timeout\\b(?!\\W+\\d)|timeout (?:after|of|exceeded)|deadline exceeded",
      ),
      when: "accepted",
      isCommon: true,
      cause: "A time limit ran out before the response was complete.",
      fix: "Raise the time-out of the client or the proxy. A server may send nothing while it loads a model, reads a long prompt or holds back a tool call.",
    },
    {
      id: "unreachable",
      sign: anyOf(
        "ECONNREFUSED|ENOTFOUND|connection refused|fetch failed|failed to fetch|Connection error|ConnectError",
      ),
      when: "accepted",
      isCommon: true,
      cause: "The connection to the server failed.",
      fix: "Check the base URL, that the server is running, and the time-outs of the client.",
    },
    {
      id: "not-json",
      sign: anyOf("expected value at line", "(?:read|decode) JSON", "BAD_JSON"),
      isCommon: true,
      cause:
        "Some text that should be JSON could not be parsed. It may be an event, the model's output or the arguments of a call.",
      culprit: "unknown",
      fix: "Look at the text that was parsed: it may be empty, truncated, repeated, or mixed with reasoning.",
    },
    {
      id: "shape",
      sign: anyOf(
        "Cannot coerce|InvalidFormatException|MismatchedInput|UnrecognizedProperty|DecodingError|could not be converted|is not a subtype|Input should be|Field required",
        "validation (?:errors?|failed)|ValidationError|ZodError|invalid_(?:type|union)|missing field|unknown variant|invalid type:|cannot unmarshal|deserializ",
      ),
      when: "accepted",
      isCommon: true,
      cause: "Some data does not have the fields or types that the program requires.",
      fix: "Compare the field that the message names with what was sent. The sender may depart from the API, or the program may be too strict.",
    },
    {
      id: "absent-field",
      isBroad: true,
      sign: anyOf(
        "Value cannot be null",
        "NoneType|(?:of|is) (?:undefined|null)\\b|KeyError|index out of (?:range|bounds)|NullPointer|NullReference|nil pointer",
      ),
      isCommon: true,
      cause: "The program used a field or an item that is missing or null.",
      fix: "Look for that field in the request and the response. Chunks may have no choices, and a delta's content, name and arguments may be null.",
    },
    {
      id: "wrong-type",
      isBroad: true,
      sign: anyOf(
        "has no attribute|is not (?:a function|iterable|subscriptable|callable|async iterable)|unexpected keyword argument|ClassCastException|TypeError",
      ),
      isCommon: true,
      cause: "The program got a value of another type than it expects.",
      fix: "Check that the versions of the libraries and of any wrapper fit each other, and whether the response has an unusual form.",
    },
    {
      id: "tool-failed",
      sign: anyOf("error (?:calling|executing|invoking|running) tool|tool (?:execution )?failed"),
      when: "accepted",
      isBroad: true,
      cause: "The application ran a tool, and the tool reported a failure.",
      fix: "Read the tool's own message. Check the call's arguments, and that the failure is sent back to the model as the call's result.",
    },
    {
      id: "of-call",
      sign: anyOf("CALL"),
      when: "accepted",
      isBroad: true,
      cause: "The failure concerns a tool call, but the message does not show the call.",
      fix: "Look at the call in the response, and at how the next request sends it back.",
    },
    {
      id: "of-reasoning",
      sign: anyOf("reasoning_(?:content|details)|(?:thinking|reasoning) (?:block|content|part|item)"),
      when: "accepted",
      isBroad: true,
      cause: "The failure concerns the model's reasoning, but the message does not show it.",
      fix: "Look at the field in which the reasoning arrives, and at how the next request sends it back.",
    },
  ];
}
