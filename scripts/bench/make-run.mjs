// Writes model-generated agent runs, logs and folders of traces. The same seed always gives the same bytes.
import { closeSync, mkdirSync, openSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";

const URL = "http://localhost:8000/v1/chat/completions";
const WORDS = `the of and to in is that for with const return function value index error "name" {a} path/to/file.ts
  if (x) => 42 \\d+ café → 你好 import result await items.length === null`.split(/\s+/);
const REQUEST_HEADERS = [
  ["content-type", "application/json"],
  ["authorization", "Bearer sk-bench-0123456789abcdefghij"],
  ["user-agent", "OpenAI/Python 2.29.0"],
];
const RESPONSE_HEADERS = [["content-type", "text/event-stream"]];
const JSON_HEADERS = [["content-type", "application/json"]];

export function createRandom(seed) {
  let state = seed + 1;
  const next = (below) => {
    state = (Math.imul(state, 1_103_515_245) + 12_345) >>> 0;
    return (state >>> 8) % below;
  };
  const text = (length) => {
    let result = "";
    while (result.length < length) result += WORDS[next(WORDS.length)] + (next(9) === 0 ? "\n" : " ");
    return result;
  };
  return { next, text };
}

/** The events of a response, each as it is on the wire. */
function eventsOf(id, deltas, finish_reason, usage) {
  const chunk = (rest) =>
    `data: ${JSON.stringify({ id: `chatcmpl-${id}`, object: "chat.completion.chunk", created: 1_800_000_000, model: "bench-model", ...rest })}\n\n`;
  return [
    ...[{ role: "assistant", content: "" }, ...deltas].map((delta) =>
      chunk({ choices: [{ index: 0, delta, finish_reason: null }] }),
    ),
    chunk({ choices: [{ index: 0, delta: {}, finish_reason }] }),
    chunk({ choices: [], usage }),
    "data: [DONE]\n\n",
  ];
}

function usageOf(prompt_tokens, cached_tokens, completion_tokens) {
  return {
    prompt_tokens,
    completion_tokens,
    total_tokens: prompt_tokens + completion_tokens,
    prompt_tokens_details: { cached_tokens },
  };
}

/** The turns of an agent with 40 tools. Its history grows to `size` characters, and a new task starts every `turnsPerTask` turns. */
export function* agentTurns(seed, { turns, size, turnsPerTask = turns }) {
  const { next, text } = createRandom(seed);
  const properties = () => ({
    path: { type: "string", description: text(60) },
    limit: { type: "integer", minimum: 0, description: text(40) },
  });
  const tools = Array.from({ length: 40 }, (_, at) => ({
    type: "function",
    function: {
      name: `tool_${at}`,
      description: text(200),
      parameters: { type: "object", properties: properties(), required: ["path"] },
    },
  }));
  const system = { role: "system", content: text(4000) };
  const perTurn = Math.max(50, (size - JSON.stringify([tools, system]).length) / turnsPerTask - 300);
  let messages;
  let cached = 0;
  for (let turn = 0; turn < turns; turn++) {
    if (turn % turnsPerTask === 0) messages = [system, { role: "user", content: `Task ${turn}: ${text(200)}` }];
    const body = JSON.stringify({
      messages,
      model: "bench-model",
      stream: true,
      stream_options: { include_usage: true },
      tools,
    });
    const args = JSON.stringify({ path: `src/file${turn}.ts`, limit: next(500) });
    const call = {
      id: `call_${seed}_${turn}_abcdefghijkl`,
      type: "function",
      function: { name: `tool_${next(40)}`, arguments: args },
    };
    const words = text(60).match(/\S+\s*/g);
    const deltas = [
      ...words.map((content) => ({ content })),
      { tool_calls: [{ index: 0, ...call, function: { ...call.function, arguments: "" } }] },
      ...args.match(/.{1,4}/g).map((piece) => ({ tool_calls: [{ index: 0, function: { arguments: piece } }] })),
    ];
    const prompt = Math.ceil(body.length / 3);
    yield {
      body,
      events: eventsOf(
        `${seed}-${turn}`,
        deltas,
        "tool_calls",
        usageOf(prompt, Math.min(cached, prompt), deltas.length),
      ),
    };
    cached = prompt;
    messages.push(
      { role: "assistant", content: words.join(""), tool_calls: [call] },
      { role: "tool", tool_call_id: call.id, content: text(perTurn * (0.4 + next(100) / 100)) },
    );
  }
}

/** Unrelated questions with short streamed answers. */
export function* smallExchanges(seed, count, answerLength = 60) {
  const { text } = createRandom(seed);
  for (let at = 0; at < count; at++) {
    const deltas = text(answerLength)
      .match(/\S+\s*/g)
      .map((content) => ({ content }));
    const body = JSON.stringify({
      model: "bench-model",
      stream: true,
      messages: [{ role: "user", content: `${at}: ${text(100)}` }],
    });
    yield { body, events: eventsOf(`${seed}-${at}`, deltas, "stop", usageOf(40, 0, deltas.length)) };
  }
}

const startOf = (at) => new Date(Date.UTC(2027, 0, 1) + at * 2000).toISOString();
const named = (headers) => headers.map(([name, value]) => ({ name, value }));
const listed = (headers) => headers.map(([name, value]) => `      ${name}:\n      - ${value}\n`).join("");

/** For each format: its head, one exchange, and its tail. */
const FORMATS = {
  llmtrace: [
    '{"llmtrace":1}\n',
    ({ body, events, isWhole }, at) =>
      [
        {
          type: "request",
          startedAt: startOf(at),
          method: "POST",
          url: URL,
          headers: REQUEST_HEADERS.with(1, ["authorization", "[redacted]"]),
          body,
        },
        { type: "response", time: 20, status: 200, headers: isWhole ? JSON_HEADERS : RESPONSE_HEADERS },
        ...events.map((text, event) => ({ type: "read", time: 200 + 10 * event, text })),
        { type: "end", time: 200 + 10 * events.length, outcome: "complete" },
      ]
        .map((record) => `${JSON.stringify({ exchange: at + 1, ...record })}\n`)
        .join(""),
    "",
  ],
  har: [
    '{"log":{"version":"1.2","entries":[\n',
    ({ body, events }, at) =>
      (at > 0 ? ",\n" : "") +
      JSON.stringify(
        {
          startedDateTime: startOf(at),
          request: {
            method: "POST",
            url: URL,
            headers: named(REQUEST_HEADERS),
            postData: { mimeType: "application/json", text: body },
          },
          response: {
            status: 200,
            headers: named(RESPONSE_HEADERS),
            content: { mimeType: "text/event-stream; charset=utf-8", text: events.join("") },
          },
        },
        null,
        2,
      ),
    "]}}\n",
  ],
  yaml: [
    "interactions:\n",
    // PyYAML folds a long text at its spaces, about every 80 characters.
    ({ body, events }) =>
      `- request:\n    body: '${body.replaceAll("'", "''").replace(/(.{80}[^ ]*) (?=[^ ])/g, "$1\n      ")}'\n    headers:\n${listed(REQUEST_HEADERS)}    method: POST\n    uri: ${URL}\n` +
      `  response:\n    body:\n      string: ${JSON.stringify(events.join(""))}\n    headers:\n${listed(RESPONSE_HEADERS)}    status:\n      code: 200\n      message: OK\n`,
    "version: 1\n",
  ],
  log: [
    "",
    ({ events }, at) => events.map((event) => `gateway | ${startOf(at)} DEBUG ${event.trimEnd()}\n`).join(""),
    "",
  ],
};

/** A gateway's log that holds each request too, and names it in every line. */
export function writeRequestLog(path, exchanges) {
  const file = openSync(path, "w");
  let at = 0;
  for (const { body, events } of exchanges) {
    const lead = `${startOf(at)} INFO request_id=${(at++).toString(16).padStart(16, "0")}`;
    writeSync(file, [`body: ${body}`, ...events].map((text) => `${lead} ${text.trimEnd()}\n`).join(""));
  }
  closeSync(file);
  return path;
}

/** The file's extension names the format. */
export function writeExchanges(path, exchanges) {
  const [head, print, tail] = FORMATS[path.replace(/.*\./, "")];
  const file = openSync(path, "w");
  let at = 0;
  writeSync(file, head);
  for (const exchange of exchanges) writeSync(file, print(exchange, at++));
  writeSync(file, tail);
  closeSync(file);
  return path;
}

/** An application's log that speaks of tools and requests throughout, and ends in a server's error message. */
export function writeErrorLog(path, seed, count) {
  const { next, text } = createRandom(seed);
  const topics = ["tool call finished", "request sent to the model", "stream closed", "retrying after error"];
  const line = (_, at) => `${startOf(at)} INFO ${topics[next(topics.length)]}: ${text(60).replace(/[\n{}]/g, " ")}\n`;
  const error = '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set';
  writeFileSync(path, `${Array.from({ length: count }, line).join("")}${startOf(count)} ERROR ${error}\n`);
  return path;
}

/** In a mixed folder, every third file is a `.llmtrace`. */
export function writeFolder(path, exchanges, isMixed = false) {
  mkdirSync(path);
  let at = 0;
  for (const exchange of exchanges) {
    const name = join(path, String(at++));
    if (isMixed && at % 3 === 0) writeExchanges(`${name}.llmtrace`, [exchange]);
    else writeFileSync(`${name}.${exchange.isWhole ? "json" : "sse"}`, exchange.events.join(""));
  }
  return path;
}
