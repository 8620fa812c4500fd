import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Inspection } from "../../../src/core/inspection";
import { findingsOf } from "../../../src/core/rules/findings";
import { LiveTrace } from "../../../src/core/trace/live";
import { cut, pieceSizes } from "../../support/cut";
import { inspect } from "../../support/inspect";
import { chatRequest, chunk, finish, role, tool, usage } from "../../support/streams";

const WORDS = [
  "The",
  " cat",
  " 東京",
  " 🙂",
  "\n\n",
  ' "quoted"',
  " a < b",
  " `</think>`",
  " [DONE]",
  " data: ",
  " \\",
  " error",
];
const prose = fc.array(fc.constantFrom(...WORDS), { maxLength: 12 }).map((words) => `So${words.join("")}.`);
const argumentsText = fc
  .dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 })
  .map((value) => JSON.stringify(value));
const message = fc.record({
  reasoning: fc.oneof(fc.constant(""), prose),
  content: prose,
  calls: fc.array(argumentsText, { maxLength: 3 }),
});
const dialect = fc.record({
  lineEnd: fc.constantFrom("\n", "\r\n", "\r"),
  field: fc.constantFrom("data: ", "data:"),
  between: fc.constantFrom("", ": keep-alive\n\n", "id: 1\n", "retry: 5\n\n"),
  indent: fc.constantFrom(0, 1),
  opening: fc.constantFrom("", "\ufeff"),
  hasLastBlankLine: fc.boolean(),
});

function wire(payloads, { lineEnd, field, between, indent, opening, hasLastBlankLine }) {
  const dataOf = (payload) => (typeof payload === "string" ? payload : JSON.stringify(payload, null, indent));
  const body = payloads.map((payload) => `${between}${dataOf(payload).replace(/^/gm, field)}\n\n`).join("");
  return opening + (hasLastBlankLine ? body : body.trimEnd()).replaceAll("\n", lineEnd);
}

/** Takes one from each list in turn. */
const interleaved = (lists) =>
  Array.from({ length: Math.max(0, ...lists.map(({ length }) => length)) }, (_, at) =>
    lists.flatMap((list) => list[at] ?? []),
  ).flat();

function chatPayloads(messages, sizes) {
  const choices = messages.map(({ reasoning, content, calls }, index) => {
    const delta = (fields) => chunk(fields, { index });
    const callDeltas = calls.map((text, at) => [
      delta({ tool_calls: [{ index: at, id: `call_${at}`, type: "function", function: { name: "f" } }] }),
      ...cut(text, sizes).map((piece) =>
        delta({ tool_calls: [{ index: at, id: null, function: { arguments: piece } }] }),
      ),
    ]);
    return [
      role(index),
      ...cut(reasoning, sizes).map((piece) => delta({ reasoning: piece, content: "" })),
      ...cut(content, sizes).map((piece) => delta({ content: piece, tool_calls: [] })),
      ...interleaved(callDeltas),
      finish(calls.length > 0 ? "tool_calls" : "stop", index),
    ];
  });
  return [...interleaved(choices), usage(3, 9), "[DONE]"];
}

function responsesPayloads({ reasoning, content, calls }, sizes) {
  const items = [
    ...(reasoning
      ? [
          [
            "reasoning_summary_text",
            reasoning,
            { type: "reasoning", summary: [{ type: "summary_text", text: reasoning }] },
          ],
        ]
      : []),
    ["output_text", content, { type: "message", content: [{ type: "output_text", text: content }] }],
    ...calls.map((text, at) => [
      "function_call_arguments",
      text,
      { type: "function_call", call_id: `call_${at}`, name: "f", arguments: text },
    ]),
  ].map(([kind, text, item], at) => ({
    kind,
    text,
    item: { id: `item_${at}`, ...item },
    at: { output_index: at, item_id: `item_${at}`, content_index: 0, summary_index: 0 },
  }));
  const events = items.map(({ kind, text, item, at }) => [
    { type: "response.output_item.added", ...at, item: { ...item, summary: [], content: [], arguments: "" } },
    ...(kind === "output_text" ? [{ type: "response.content_part.added", ...at, part: {} }] : []),
    ...(kind === "reasoning_summary_text" ? [{ type: "response.reasoning_summary_part.added", ...at }] : []),
    ...cut(text, sizes).map((delta) => ({ type: `response.${kind}.delta`, ...at, delta })),
    { type: `response.${kind}.done`, ...at, text, arguments: text },
    { type: "response.output_item.done", ...at, item },
  ]);
  return [
    { type: "response.created", response: { id: "r", output: [] } },
    ...interleaved(events),
    { type: "response.something_new" },
    { type: "response.completed", response: { id: "r", status: "completed", output: items.map(({ item }) => item) } },
  ].map((event, at) => ({ ...event, sequence_number: at }));
}

const assembledOf = ({ choices }) =>
  choices.map(({ reasoning, content, toolCalls }) => ({
    reasoning,
    content,
    calls: toolCalls.map((call) => call.arguments),
  }));

describe("a legal stream, however it is cut", () => {
  it("raises nothing and loses nothing, as chat", async () => {
    await fc.assert(
      fc.asyncProperty(
        fc.array(message, { minLength: 1, maxLength: 3 }),
        pieceSizes,
        dialect,
        pieceSizes,
        async (messages, deltaSizes, form, sizes) => {
          const request = chatRequest({
            n: messages.length,
            tools: [tool("f")],
            max_tokens: 500,
            stream_options: { include_usage: true },
          });
          const { exchanges } = await inspect(wire(chatPayloads(messages, deltaSizes), form), { request, sizes });
          expect(
            exchanges.map((exchange) => [assembledOf(exchange), exchange.findings.map(({ rule }) => rule)]),
          ).toEqual([[messages, messages.length > 1 ? ["chunk/several-choices"] : []]]);
        },
      ),
      { numRuns: 120 },
    );
  });

  it("raises nothing and loses nothing, as Responses", async () => {
    await fc.assert(
      fc.asyncProperty(message, pieceSizes, dialect, pieceSizes, async (sent, deltaSizes, form, sizes) => {
        const request = { input: "Hi", stream: true, tools: [{ type: "function", name: "f" }] };
        const { exchanges } = await inspect(wire(responsesPayloads(sent, deltaSizes), form), { request, sizes });
        expect(exchanges.map((exchange) => [assembledOf(exchange), exchange.findings])).toEqual([[[sent], []]]);
      }),
      { numRuns: 120 },
    );
  });

  it("raises nothing at any moment while it arrives", () => {
    fc.assert(
      fc.property(message, pieceSizes, dialect, (sent, deltaSizes, form) => {
        const inspection = new Inspection();
        const capture = new LiveTrace(inspection).open({ body: JSON.stringify(chatRequest({ tools: [tool("f")] })) });
        capture.respond({ status: 200, headers: [] });
        for (const bytes of cut(Buffer.from(wire(chatPayloads([sent], deltaSizes), form)), [97])) {
          capture.read({ time: 1, bytes });
          expect(findingsOf(inspection.store.peek(0)).map(({ message }) => message)).toEqual([]);
        }
      }),
      { numRuns: 60 },
    );
  });
});
