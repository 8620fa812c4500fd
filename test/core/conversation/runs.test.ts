import { describe, expect, it } from "vitest";
import { findingsOf } from "../../../src/core/rules/findings";
import { Run } from "../../../src/core/store/run";
import { summarize } from "../../../src/core/store/summary";
import { asked, assistant, calling, exchangesOf, result, saying, toolCall, user } from "./support";

const LONG = "The quick brown fox jumps over the lazy dog. ".repeat(100);
const system = (content) => ({ role: "system", content });
const tool = (name, properties = { a: {}, b: {} }) => ({
  type: "function",
  function: { name, parameters: { properties } },
});
const [first, second] = [toolCall("c1", '{"path":"a"}', "read"), toolCall("c2", '{"path":"b"}', "read")];
const round = (call, text = LONG, fields = {}) => [
  assistant(null, { tool_calls: [call], ...fields }),
  result(call, text),
];
const head = [system(`Time: 09:59, Monday.\n${LONG}`), user("Fix it")];
const history = [...head, ...round(first, LONG, { reasoning_content: "Hm." }), ...round(second, `${LONG}!`)];
const third = toolCall("c3", '{"path":"c"}', "read");
const tools = [tool("read"), tool("write")];

/** A complete response with usage. */
const reply = (message, prompt_tokens, cached_tokens) => ({
  id: "r",
  object: "chat.completion",
  choices: [{ index: 0, message, finish_reason: message.tool_calls ? "tool_calls" : "stop" }],
  usage: prompt_tokens && { prompt_tokens, completion_tokens: 9, prompt_tokens_details: { cached_tokens } },
});
const calls = (call) => assistant(null, { tool_calls: [call] });
const found = (exchange, family = /^(cache|context)\/|loop/) =>
  findingsOf(exchange).flatMap(({ rule, severity, culprit }) =>
    family.test(rule.id) ? `${severity} ${rule.id} ${culprit}` : [],
  );

/** The exchange of a request that follows `history`. */
async function next(request, [before, after] = [[], []], earlier = {}) {
  const messages = [...(request.messages ?? history), ...round(third, "done")];
  const [, last] = await exchangesOf(
    [{ tools, messages: history, ...earlier }, reply(calls(third), ...before)],
    [{ tools, ...earlier, ...request, messages }, reply(assistant("Done."), ...after)],
  );
  return last;
}

describe("the change from the previous turn", () => {
  it.each([
    ["appended", "messages[6]", {}],
    ["clock", "messages[0].content", { messages: history.with(0, system(`Time: 10:00, Tuesday.\n${LONG}`)) }],
    [
      "system-changed",
      "messages[0].content",
      { messages: history.with(0, system(`Time: 09:59, Monday.\nBe brief. ${LONG}`)) },
    ],
    ["tools-reordered", "tools[0]", { tools: tools.toReversed() }],
    ["tool-added", "tools[2]", { tools: [...tools, tool("run")] }],
    ["tool-removed", "tools[1]", { tools: tools.slice(0, 1) }],
    [
      "keys-reordered",
      "tools[0].function.parameters.properties",
      { tools: tools.with(0, tool("read", { b: {}, a: {} })) },
    ],
    ["tool-changed", "tools[1].function.parameters.properties.b", { tools: tools.with(1, tool("write", { a: {} })) }],
    ["result-pruned", "messages[3].content", { messages: history.with(3, result(first, "[cleared]")) }],
    ["reasoning-removed", "messages[2].reasoning_content", { messages: history.with(2, calls(first)) }],
    [
      "arguments-rewritten",
      "messages[4].tool_calls[0].function.arguments",
      { messages: history.with(4, calls(toolCall("c2", '{"path": "b"}', "read"))) },
    ],
    ["message-edited", "messages[1].content", { messages: history.with(1, user("Fix it now")) }],
    ["messages-removed", "messages[2]", { messages: history.toSpliced(2, 2) }],
    ["messages-inserted", "messages[1]", { messages: history.toSpliced(1, 0, system("Remember.")) }],
  ])("is %s at %s", async (kind, path, request) => {
    const exchange = await next(request);
    expect(exchange.turn).toMatchObject({ number: 2, parent: 0, change: { kind, path } });
    expect(found(exchange)).toEqual(kind === "appended" ? [] : ["warning cache/prefix-broken request"]);
  });

  it("ignores a cache marker that moves, and a text that becomes a block to carry it", async () => {
    const marked = (text) => user([{ type: "text", text, cache_control: { type: "ephemeral" } }]);
    const [, last] = await exchangesOf(
      [{ messages: [marked(LONG)] }, saying("A")],
      [{ messages: [user(LONG), assistant("A"), marked("More")] }],
    );
    expect(last.turn.change.kind).toBe("appended");
  });
});

describe("cache/prefix-broken", () => {
  const reordered = { tools: tools.toReversed() };
  it.each([
    [
      "the usage shows that little was lost",
      reordered,
      [
        [4000, 0],
        [4020, 3900],
      ],
      {},
    ],
    ["Claude was given no cache marker", reordered, undefined, { model: "claude-x" }],
    [
      "the model changed",
      { model: "b", ...reordered },
      [
        [4000, 0],
        [4020, 0],
      ],
      { model: "a" },
    ],
    [
      "a compacted history has nothing to reuse",
      { messages: [head[0], user("A summary"), ...history.slice(-1)] },
      [
        [4000, 0],
        [1200, 1100],
      ],
      {},
    ],
  ])("is quiet where %s", async (_, request, usage, earlier) => {
    expect(found(await next(request, usage, earlier), /^cache/)).toEqual([]);
  });

  it("counts what lay before Claude's marker when a window drops the first message", async () => {
    const marked = (text) => user([{ type: "text", text, cache_control: { type: "ephemeral" } }]);
    const middle = [user(`2 ${LONG}`), assistant("B")];
    const [, last] = await exchangesOf(
      [{ model: "claude-x", messages: [user(`1 ${LONG}`), assistant("A"), ...middle, marked("3")] }, saying("C")],
      [{ model: "claude-x", messages: [...middle, user("3"), assistant("C"), marked("4")] }],
    );
    expect(found(last)).toEqual(["warning cache/prefix-broken request"]);
  });

  it("gives the tokens that were computed again", async () => {
    const [finding] = findingsOf(
      await next(reordered, [
        [4000, 0],
        [4020, 100],
      ]),
    );
    expect(finding.message).toBe(
      "The tools were reordered at tools[0]. Only 100 of 4,020 prompt tokens came from the cache, so about 3,900 were computed again.",
    );
  });

  it("blames the server for a miss on an unchanged prefix, unless a setting changed", async () => {
    const usage = [
      [4000, 3000],
      [4020, 0],
    ];
    expect(found(await next({}, usage))).toEqual(["warning cache/prefix-broken server"]);
    expect(found(await next({ tool_choice: "none" }, usage))).toEqual(["warning cache/prefix-broken request"]);
    expect(
      found(
        await next({}, [
          [4000, 0],
          [4020, 0],
        ]),
      ),
    ).toEqual(["info cache/prefix-broken server"]);
  });
});

describe("context/truncated", () => {
  const grown = async (tokens, extra = {}, earlier = [user("Read")]) => {
    const [, last] = await exchangesOf(
      [{ messages: earlier, ...extra }, reply(assistant("A"), 2000)],
      [{ messages: [...earlier, assistant("A"), user(LONG)], ...extra }, reply(assistant("B"), tokens)],
    );
    return found(last);
  };
  it("needs the prompt to grow far less than the history", async () => {
    const flagged = ["warning context/truncated server"];
    expect([await grown(1990), await grown(2048), await grown(3000), await grown(0)]).toEqual([
      flagged,
      flagged,
      [],
      [],
    ]);
  });
  it("allows for dropped reasoning, and for trimming that was asked for", async () => {
    expect(await grown(1500, {}, [user("Read"), ...round(first, "ok", { reasoning_content: LONG })])).toEqual([]);
    expect(await grown(1500, { truncate_prompt_tokens: 1500 })).toEqual([]);
  });
});

describe("history/loop", () => {
  const loops = async (...messages) => found((await exchangesOf([asked(user("Go"), ...messages.flat())]))[0]).length;
  const [a, b] = [round(first, "Error"), round(second, "Error")];
  it("needs three equal turns, or three equal cycles", async () => {
    expect([await loops(a, a), await loops(a, a, a), await loops(a, b, a, b), await loops(a, b, a, b, a, b)]).toEqual([
      0, 1, 0, 1,
    ]);
  });
  it("is quiet where the result changes, the model moved on, or it answered in between", async () => {
    const answered = [...a, assistant("No file."), user("Again")];
    expect([
      await loops(a, a, round(first, "ok")),
      await loops(a, a, a, b),
      await loops(answered, answered, a),
    ]).toEqual([0, 0, 0]);
  });
});

describe("a run", () => {
  const rows = async (...pairs) => {
    const run = Run.create((await exchangesOf(...pairs)).map((exchange, id) => summarize(id, exchange)));
    return run.order.map((id) => run.row(id)).map(({ id, depth, turn }) => `${"-".repeat(depth)}${id + 1}: ${turn}`);
  };
  const failure = { error: { message: "Overloaded" } };

  it("hangs retries, branches and sub-agents under their parents", async () => {
    const task = "Find every use of the old parser";
    const spawn = toolCall("c1", JSON.stringify({ task }), "agent");
    const second = asked(user("Go"), ...round(spawn, "None"));
    expect(
      await rows(
        [asked(user("Go")), calling([spawn])],
        [asked(user("Something else")), saying("Sure")],
        [asked(system("You search."), user(task)), saying("None")],
        [second, failure],
        [second, saying("Done")],
        [asked(user("Go"), ...round(spawn, "Other")), saying("Hm")],
        [asked(...second.messages, assistant("Done"), user("Thanks"))],
      ),
    ).toEqual(["1: 1.1", "-3: 3.1 (sub-agent)", "-4: 1.2", "-6: 1.2 (branch)", "5: 1.2 (retry)", "7: 1.3", "2: 2.1"]);
  });

  const step = (at) => toolCall(`c${at}`, `{"n":${at}}`, "read");
  const steps = (count) => Array.from({ length: count }, (_, at) => round(step(at), `R${at}`));
  it.each([
    ["a reminder that is only ever last", (at) => [user("Go"), ...steps(at).flat(), user(`It is 10:0${at}.`)]],
    ["a window of one call", (at) => [user("Go"), ...(steps(at).at(-1) ?? [])]],
    ["a clock in the first message", (at) => [user(`It is 10:0${at}. Go`), ...steps(at).flat()]],
  ])("stays one line with %s", async (_, historyAt) => {
    const turns = [0, 1, 2, 3].map((at) => [asked(...historyAt(at)), calling([step(at)])]);
    expect(await rows(...turns)).toEqual(["1: 1", "2: 2", "3: 3", "4: 4"]);
  });

  it("tells agents apart by their instructions, and follows a paused response but not a prefill", async () => {
    expect(
      await rows(
        [asked(system("A"), user("Go")), saying("Yes")],
        [asked(system("B"), user("Go")), saying("Yes")],
        [asked(system("A"), user("Go"), assistant("Yes")), saying("and")],
        [asked(system("B"), user("Go"), assistant("Sure,"))],
      ),
    ).toEqual(["1: 1.1", "3: 1.2", "2: 2.1", "4: 3.1"]);
  });

  it("goes on after a summary replaces the history", async () => {
    const summary = `<summary>${Array.from({ length: 40 }, (_, at) => `Step ${at} is done.`).join(" ")}</summary>`;
    expect(
      await rows(
        [asked(user("Go")), saying("A")],
        [asked(user("Go"), assistant("A"), user("Summarize")), saying(summary)],
        [asked(user(`Earlier: ${summary.slice(9, -10)} Continue.`))],
      ),
    ).toEqual(["1: 1", "2: 2", "3: 3"]);
  });
});

describe("a key that is masked in only one of two requests", () => {
  const withText = (text) => ({ messages: history.with(3, result(first, `${text}\n${LONG}`)) });
  const changeOf = async (before, after) => (await next(withText(after), undefined, withText(before))).turn.change.kind;

  it("is no change", async () => {
    expect(await changeOf("KEY=abc123def456ghi789", "KEY=[redacted]")).toBe("appended");
    expect(await changeOf("KEY=[redacted]", "KEY=abc123def456ghi789")).toBe("appended");
  });

  it("hides no other change", async () => {
    expect(await changeOf("KEY=abc123def456ghi789 and more", "KEY=[redacted]")).toBe("result-pruned");
    expect(await changeOf("KEY=[redacted] a", "KEY=abc123def456ghi789 b")).toBe("message-edited");
  });
});
