import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { findingsOf } from "../../../src/core/rules/findings";
import { load } from "../../support/inspect";
import { asked, assistant, calling, exchangesOf, response, result, saying, toolCall, user } from "./support";

const places = (exchanges) => exchanges.map(({ turn }) => turn && `${turn.conversation}.${turn.number}`);
const historyFindings = (exchange) =>
  findingsOf(exchange)
    .filter(({ rule }) => rule.id.startsWith("history/"))
    .map(({ rule, severity }) => `${severity} ${rule.id.slice("history/".length)}`);

const question = user("Weather?");
const [zurich, tokyo] = [toolCall("call_0", '{"city":"Zürich","days":2}'), toolCall("call_1", '{"city":"Tokyo"}')];
const THOUGHT = "I need both.";
const echo = (calls, fields = { reasoning_content: THOUGHT }) => [
  assistant(null, { tool_calls: calls, ...fields }),
  ...calls.map((call) => result(call)),
];

describe("conversations", () => {
  it("are told apart when interleaved, though the instructions change", async () => {
    const system = (content) => ({ role: "system", content });
    const exchanges = await exchangesOf(
      [asked(system("It is 10:00."), user("a")), saying("A")],
      [asked(user("b")), saying("B")],
      [asked(system("It is 10:01."), user([{ type: "text", text: "a" }]), assistant("A"), user("more")), saying("AA")],
      [asked(user("b"), assistant("B"), user("more"))],
      [asked(user("a"), assistant("A"), user("more"), assistant("AA"), user("again"))],
      [{ prompt: "a" }],
    );
    expect(places(exchanges)).toEqual(["1.1", "2.1", "1.2", "2.2", "1.3", undefined]);
  });

  it("continue the one of several tries whose answer is sent back", async () => {
    const other = { ...tokyo, id: zurich.id };
    const exchanges = await exchangesOf(
      [asked(question), calling([zurich])],
      [asked(question), calling([other])],
      [asked(question, ...echo([zurich]))],
    );
    expect([places(exchanges), historyFindings(exchanges[2])]).toEqual([["1.1", "2.1", "1.2"], []]);
  });

  it("follow a call's id through a trimmed history", async () => {
    const call = { ...zurich, id: "call_Qm3xTz81LbW0aaCe" };
    const exchanges = await exchangesOf(
      [asked(user("Long ago"), assistant("Yes"), question), calling([call])],
      [asked(user("A summary"), ...echo([call]))],
    );
    expect(places(exchanges)).toEqual(["1.1", "1.2"]);
  });

  it("follow Responses by history, by previous_response_id and by conversation", async () => {
    const call = { type: "function_call", call_id: "c", name: "weather", arguments: "{}" };
    const output = { type: "function_call_output", call_id: "c", output: "18" };
    const thought = { type: "reasoning", summary: [{ type: "summary_text", text: THOUGHT }] };
    const exchanges = await exchangesOf(
      [{ input: "Weather?" }, response("r1", thought, call)],
      [{ input: [question, thought, call, output] }, response("r2")],
      [{ previous_response_id: "r1", input: [output] }, response("r3")],
      [{ input: [question, { ...call, arguments: '{"a":1}' }, output] }, response("r4")],
      [{ conversation: "k", input: "a" }, response("r5", call)],
      [{ conversation: { id: "k" }, input: [output] }, response("r6")],
    );
    expect(places(exchanges)).toEqual(["1.1", "1.2", "1.2", "1.2", "2.1", "2.2"]);
    expect(exchanges.map(historyFindings)).toEqual([
      [],
      [],
      [],
      ["warning arguments-altered", "info reasoning-dropped"],
      [],
      [],
    ]);
  });
});

describe("the history that a client sends back", () => {
  const findingsFor = async (history, calls = [zurich, tokyo]) =>
    historyFindings((await exchangesOf([asked(question), calling(calls, THOUGHT)], [asked(question, ...history)]))[1]);
  const withArguments = (args) => echo([toolCall(zurich.id, args), tokyo]);

  it.each([
    ["as it came", echo([zurich, tokyo])],
    ["with equal JSON", withArguments('{ "days": 2.0, "city": "Z\\u00fcrich" }')],
    ["with arguments as an object", withArguments({ city: "Zürich", days: 2 })],
    ["in another order", echo([tokyo, zurich])],
    ["one call at a time", [...echo([zurich]), ...echo([tokyo], {})]],
    ["with reasoning that is padded", echo([zurich, tokyo], { reasoning_content: ` ${THOUGHT}\n` })],
    ["with reasoning in the content", echo([zurich, tokyo], { content: `<think>${THOUGHT}</think>` })],
    ["with opaque reasoning", echo([zurich, tokyo], { reasoning_details: [{ data: "abc" }] })],
    ["without reasoning once the user has spoken", [...echo([zurich, tokyo], {}), assistant("Mild."), user("Thanks")]],
    ["not at all, to try again", [user("Answer in words.")]],
    ["not at all, with an example in its place", [assistant("Sunny."), user("And in Bern?")]],
  ])("is sound %s", async (_, history) => expect(await findingsFor(history)).toEqual([]));

  it.each([
    ["warning call-dropped", echo([zurich])],
    ["warning call-dropped", [assistant("", { reasoning_content: THOUGHT }), result(zurich)]],
    ["warning call-altered", echo([toolCall(zurich.id, zurich.function.arguments, "weatherweather"), tokyo])],
    ["info call-altered", echo([{ ...zurich, id: "mine" }, tokyo])],
    ["warning arguments-altered", withArguments('{"city":"Zürich","days":"2"}')],
    ["warning arguments-altered", withArguments('{"city":"Zü rich","days":2}')],
    ["warning arguments-altered", withArguments(JSON.stringify(zurich.function.arguments))],
    ["info reasoning-dropped", echo([zurich, tokyo], {})],
    ["info reasoning-dropped", echo([zurich, tokyo], { reasoning: THOUGHT })],
    ["warning reasoning-altered", echo([zurich, tokyo], { reasoning_content: " both." })],
  ])("raises %s", async (finding, history) => expect(await findingsFor(history)).toEqual([finding]));

  it("may mend what the server got wrong", async () => {
    expect(await findingsFor(echo([toolCall("mine", "{}")]), [toolCall("", "")])).toEqual([]);
    expect(await findingsFor(echo([toolCall("c", '{"a":1}')]), [toolCall("c", '{"a":1')])).toEqual([
      "info arguments-altered",
    ]);
  });

  const captures = process.env.DELTASCOPE_CAPTURES;
  it.runIf(captures)("raises no warning in the recordings of real clients", async () => {
    const names = readdirSync(captures, { recursive: true }).filter((name) => /\.(ya?ml|har)$/.test(name));
    const traces = await Promise.all(names.map((name) => load(readFileSync(join(captures, name)), { name })));
    const later = traces.flatMap(({ exchanges }) => exchanges).filter(({ turn }) => turn?.number > 1);
    expect(later.length).toBeGreaterThan(10);
    expect(later.flatMap(historyFindings).filter((finding) => !finding.startsWith("info"))).toEqual([]);
  });
});
