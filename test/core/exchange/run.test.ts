import fc from "fast-check";
import { afterEach, expect, it, vi } from "vitest";
import { FrameIndex } from "../../../src/core/exchange/frames";
import { RunReader } from "../../../src/core/exchange/run";
import { toExchangeJson } from "../../../src/core/report/json";
import { FORMAT_LINE, recordLine } from "../../../src/core/trace/records";
import { load } from "../../support/inspect";
import { eventsOf, messageOf, messagesSse, textBlock, toolUse } from "../../support/native";
import { args, chatRequest, chunk, finish, openCall, role, sse, text, tool } from "../../support/streams";

const TOKENS = ["a", " word", "é", "東京", "😀", "\n", '"', "\\", "a much longer piece of text", "\ufeff", ""];
const delta = (index, type, member) => (piece) =>
  messagesSse([{ type: "content_block_delta", index, delta: { type, [member]: piece } }]);
const [start, textStart, , , callStart] = eventsOf(messageOf([textBlock("a"), toolUse("f", {})]));

/** For each API: how a stream opens, and the kinds of event that carry a piece of text. */
const STREAMS = [
  [
    sse(
      role(),
      openCall("f"),
      chunk({ tool_calls: [{ index: 1, id: "b", type: "function", function: { name: "g" } }] }),
    ),
    [
      (piece) => sse(text(piece)),
      (piece, at) =>
        sse(chunk({ reasoning_content: piece }, {}, { obfuscation: "xé".slice(0, at % 50 ? 1 : 2).repeat(at % 7) })),
      (piece) => sse(args(piece)),
      (piece) => sse(chunk({ content: "same" }, {}, { model: piece })),
      (piece) => sse(chunk({ content: piece, reasoning: piece })),
      // Interleaved choices, then calls. Nothing opens the third call.
      (piece, at) => sse({ ...text(piece), choices: [{ delta: { content: piece }, index: (at * at) % 5 }] }),
      (piece, at) => sse(chunk({ tool_calls: [{ index: at % 2, function: { arguments: piece } }] })),
      (piece, at) => sse(chunk({ tool_calls: [{ index: (at >> 7) % 3, function: { arguments: piece } }] })),
      // Members that a server repeats, and that may change part-way.
      (piece, at) => sse(chunk({ content: piece }, {}, { id: ["chatcmpl-1", "", "other"][(at >> 3) % 3] })),
      (piece) => sse(chunk({ role: "assistant", content: piece })),
      (piece) => sse(openCall("f", 0, "call_0", piece)),
      (piece, at) => sse(chunk({ tool_calls: [{ id: at & 8 ? "b" : "call_0", function: { arguments: piece } }] })),
      (piece) =>
        sse(text(piece)).replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
    ],
    sse(finish("stop")),
  ],
  [
    messagesSse([start, textStart]),
    [
      delta(0, "text_delta", "text"),
      (piece, at) => delta((at >> 6) % 2, "text_delta", "text")(piece),
      (piece, at) => delta(0, "text_delta", "text")(piece).replace(/\}\n/, `${" ".repeat(at % 5)}}\n`),
    ],
    messagesSse([callStart]),
  ],
];
const INTERRUPTIONS = [
  "",
  "",
  "data: [DONE]\n\n",
  ": ping\n\n",
  "\n",
  "data: {broken\n\n",
  'data: {"error":{"message":"m"}}\n\n',
];

afterEach(() => vi.restoreAllMocks());

it("ignores what follows [DONE] in a long stream", async () => {
  const words = (word, length) => Array.from({ length }, (_, at) => text(`${word}${at}`));
  const [exchange] = (await load(sse(role(), ...words("w", 3000), "[DONE]", ...words("late", 20)))).exchanges;
  const { choices, findings } = toExchangeJson(exchange);
  expect(choices[0].content).toMatch(/w2999$/);
  expect(findings).toContainEqual(expect.objectContaining({ rule: "transport/after-done", event: 3003 }));
});

async function indexOf(bytes, name) {
  const { exchanges, skipped } = await load(bytes, { name });
  const index = [JSON.stringify(skipped)];
  for (const exchange of exchanges) {
    const { frames, output, flaws } = exchange;
    const events = Array.from({ length: frames.count }, (_, at) => [
      frames.position(at + 1),
      frames.time(at + 1),
      output.deltasAt(at + 1).map(({ track, delta }) => [track.id, track.textOf(delta)]),
    ]);
    index.push(
      JSON.stringify([
        toExchangeJson(exchange),
        events,
        frames.longestGap,
        frames.count > 1 && (await frames.frame(frames.count - 1)),
        [...flaws],
        output.choices.map((choice) => [[...choice.flaws], choice.blocks]),
      ]),
    );
  }
  return index;
}

async function expectPlainResult(bytes, name) {
  const quick = await indexOf(bytes, name);
  // A reader that observes nothing learns no run.
  const spy = vi.spyOn(RunReader.prototype, "observe").mockImplementation(() => {});
  expect(quick).toEqual(await indexOf(bytes, name).finally(() => spy.mockRestore()));
}

const runsOf = (most) =>
  fc.array(
    fc.record({ kind: fc.nat(), length: fc.integer({ min: 1, max: most }), after: fc.nat(INTERRUPTIONS.length) }),
    { minLength: 2, maxLength: 5 },
  );

function writeEvents([opening, kinds, other], runs) {
  const eventsIn = ({ kind, length, after }) => [
    ...Array.from({ length }, (_, at) => kinds[kind % kinds.length](TOKENS[(at * at + (at >> 2)) % TOKENS.length], at)),
    INTERRUPTIONS[after] ?? other,
  ];
  return [opening, ...runs.flatMap(eventsIn)];
}

/** Makes one of the last characters beyond ASCII invalid. */
function corrupt(text, damage) {
  const bytes = Buffer.from(text);
  const wide = bytes.lastIndexOf("é", -(damage % 20_000) - 1);
  if (damage !== null && wide > 0) bytes[wide] = 0xff;
  return bytes;
}

it.each(["\n", "\r\n"])(
  "indexes a long stream with %j as if each event had been decoded by itself",
  async (lineEnd) => {
    const spy = vi.spyOn(FrameIndex.prototype, "addRepeat");
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...STREAMS), runsOf(900), fc.option(fc.nat()), (stream, runs, damage) =>
        expectPlainResult(
          corrupt(
            writeEvents(stream, [{ kind: 0, length: 2300, after: 0 }, ...runs])
              .join("")
              .replaceAll("\n", lineEnd),
            damage,
          ),
        ),
      ),
      { numRuns: lineEnd === "\n" ? 40 : 15 },
    );
    expect(spy.mock.calls.length).toBeGreaterThan(2000);
  },
);

const REQUESTS = [chatRequest(), chatRequest({ n: 5 }), chatRequest({ tools: [tool("f")] }), undefined];

/** A recording whose reads are mostly single events. `split` says which are cut in two, and `stride` how exchanges take turns. */
function writeRecording(responses, { split, stride }) {
  const exchanges = responses.map((events, id) =>
    [
      { type: "request", body: JSON.stringify(REQUESTS[(id + split) % REQUESTS.length]) },
      { type: "response", time: 1, status: 200, headers: [] },
      ...events
        .map((event) => Buffer.from(event))
        .flatMap((bytes, at) => (at % split === split - 1 ? [bytes.subarray(0, at), bytes.subarray(at)] : [bytes]))
        .map((bytes, at) => ({ type: "read", time: 1 + (at * at) / 8, bytes })),
      { type: "end", outcome: "complete" },
    ].map((record) => recordLine(id + 1, record)),
  );
  let text = FORMAT_LINE;
  while (exchanges.some(({ length }) => length > 0))
    for (const lines of exchanges) text += lines.splice(0, stride).join("");
  return text;
}

const FORMS = {
  "a.llmtrace": writeRecording,
  "joined.sse": (responses) => responses.flat().join(""),
  "gateway.log": (responses) =>
    responses
      .flat()
      .join("")
      .replace(/^(?=.)/gm, "gw | 12:00:00 DEBUG "),
};

it.each(Object.entries(FORMS))(
  "indexes short responses in %s as if each event had been decoded",
  async (name, write) => {
    const spy = vi.spyOn(RunReader.prototype, name.endsWith("llmtrace") ? "readEscaped" : "readFrame");
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom(...STREAMS),
        runsOf(60),
        fc.array(fc.nat(5), { minLength: 4, maxLength: 8 }),
        fc.record({ split: fc.integer({ min: 2, max: 90 }), stride: fc.constantFrom(1, 7, 1000) }),
        fc.option(fc.nat()),
        (stream, runs, turns, layout, damage) => {
          // The same kinds of event come in each response, in another order, so that each meets what the others taught.
          const responses = turns.map((turn, id) =>
            writeEvents(stream, [...runs.slice(turn), ...runs.slice(0, turn)]).map((event) =>
              event.replaceAll("chatcmpl-1", `chatcmpl-${id}`),
            ),
          );
          return expectPlainResult(corrupt(write(responses, layout), damage), name);
        },
      ),
      { numRuns: Number(process.env.DELTASCOPE_FUZZ ?? 40) },
    );
    expect(spy.mock.results.filter(({ value }) => value).length).toBeGreaterThan(1000);
  },
);
