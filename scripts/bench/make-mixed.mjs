// Less regular work than make-run.mjs writes: several applications at once, with tools, random ids and whole responses.
import { agentTurns, createRandom } from "./make-run.mjs";

const APPLICATIONS = 8;

/** Short exchanges of applications that each have a system prompt. Half have tools, and `streamed` in ten are streams. */
export function* mixedExchanges(seed, count, { streamed = 7, answerLength = 50 } = {}) {
  const { next, text } = createRandom(seed);
  const hex = (length) => Array.from({ length }, () => next(16).toString(16)).join("");
  const toolNamed = (name) => ({
    type: "function",
    function: {
      name,
      description: text(100),
      parameters: {
        type: "object",
        properties: { query: { type: "string", description: text(40) }, count: { type: "integer" } },
        required: ["query"],
        additionalProperties: false,
      },
    },
  });
  const applications = Array.from({ length: APPLICATIONS }, (_, at) => ({
    model: `model-${at % 3}`,
    system: { role: "system", content: text(150) },
    tools: at % 2 ? Array.from({ length: 1 + (at % 3) }, (_, tool) => toolNamed(`tool_${at}_${tool}`)) : undefined,
  }));
  for (let at = 0; at < count; at++) {
    const { model, system, tools } = applications[next(APPLICATIONS)];
    const stream = next(10) < streamed;
    const args = JSON.stringify({ query: text(15), count: next(99) });
    const call = tools &&
      next(2) && {
        id: `call_${hex(24)}`,
        type: "function",
        function: { name: tools[0].function.name, arguments: args },
      };
    const content = call ? null : text(10 + next(2 * answerLength));
    const envelope = { id: `chatcmpl-${hex(32)}`, created: 1_800_000_000 + at, model };
    const messages = [system, { role: "user", content: text(40 + next(100)) }];
    yield {
      body: JSON.stringify({ model, messages, tools, stream }),
      events: (stream ? streamOf : wholeOf)(envelope, content, call),
      isWhole: !stream,
    };
  }
}

const USAGE = { prompt_tokens: 120, completion_tokens: 20, total_tokens: 140 };

function wholeOf(envelope, content, call) {
  const message = { role: "assistant", content, tool_calls: call ? [call] : undefined };
  const choices = [{ index: 0, message, finish_reason: call ? "tool_calls" : "stop" }];
  return [JSON.stringify({ ...envelope, object: "chat.completion", choices, usage: USAGE })];
}

function streamOf(envelope, content, call) {
  const chunk = (delta, finish_reason = null, usage = undefined) =>
    `data: ${JSON.stringify({ ...envelope, object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }], usage })}\n\n`;
  const deltas = call
    ? [
        { tool_calls: [{ index: 0, ...call, function: { ...call.function, arguments: "" } }] },
        ...call.function.arguments
          .match(/.{1,7}/gu)
          .map((piece) => ({ tool_calls: [{ index: 0, function: { arguments: piece } }] })),
      ]
    : content.match(/\S+\s*/g).map((word) => ({ content: word }));
  return [
    ...[{ role: "assistant", content: "" }, ...deltas].map((delta) => chunk(delta)),
    chunk({}, call ? "tool_calls" : "stop", USAGE),
    "data: [DONE]\n\n",
  ];
}

/** For a log: the events of four streams at a time in any order, each behind its request's id. */
export function* interleaveEvents(seed, exchanges) {
  const { next } = createRandom(seed);
  const open = [];
  function* drainTo(count) {
    while (open.length > count) {
      const at = next(open.length);
      yield { events: [`[${open[at].id}] ${open[at].events.shift()}`] };
      if (open[at].events.length === 0) open.splice(at, 1);
    }
  }
  for (const { events } of exchanges) {
    open.push({ id: next(2 ** 24).toString(16), events });
    yield* drainTo(3);
  }
  yield* drainTo(0);
}

/** Agents with tools and histories of their own, which take turns in any order. */
export function* interleaveAgents(seed, count, { turns, ...options }) {
  const { next } = createRandom(seed);
  const agents = Array.from({ length: count }, (_, at) => agentTurns(seed + at, { ...options, turns }));
  for (let turn = 0; turn < turns; turn++) yield agents[next(count)].next().value;
}
