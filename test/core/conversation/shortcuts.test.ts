import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { mayHandOver } from "../../../src/core/conversation/handover";
import { compactRequest } from "../../../src/core/conversation/parent";
import { asked, assistant, calling, exchangesOf, result, saying, toolCall, user } from "./support";

vi.mock("../../../src/core/conversation/handover", { spy: true });
vi.mock("../../../src/core/conversation/parent", { spy: true });

const taskOf = (at) => `Look through every file of folder ${at} and report what each of them is for, in one line each.`;
const summaryOf = (at) => Array.from({ length: 60 }, (_, word) => `s${at}w${word}`).join(" ");

/** Each step takes up an earlier exchange in some way, after some lone questions. */
function writeRun(steps) {
  const pairs = [];
  const earlier = [{ history: [], at: -1 }];
  for (const [at, { lone, from, start, answer, temperature }] of steps.entries()) {
    for (let count = 0; count < lone; count++) pairs.push([asked(user(`Question ${at} ${count}`))]);
    const parent = earlier.at(-1 - (from % earlier.length));
    const messages = {
      turn: [...parent.history, user(`Go on ${at}`)],
      task: [user(taskOf(parent.at))],
      summary: [user(`So far: ${summaryOf(parent.at)}`)],
    }[start];
    const call = toolCall(`call_${at}`, JSON.stringify({ prompt: taskOf(at) }));
    const content = answer === "summary" ? summaryOf(at) : `Answer ${at}`;
    pairs.push([{ ...asked(...messages), temperature }, answer === "call" ? calling([call]) : saying(content)]);
    const reply = answer === "call" ? [assistant(null, { tool_calls: [call] }), result(call)] : [assistant(content)];
    earlier.push({ history: [...messages, ...reply], at });
  }
  return pairs;
}

it("places turns as if every request were kept parsed, and every response searched for a handover", async () => {
  const step = fc.record({
    lone: fc.constantFrom(0, 0, 1, 31, 32, 33),
    from: fc.nat(2),
    start: fc.constantFrom("turn", "turn", "task", "summary"),
    answer: fc.constantFrom("text", "call", "summary"),
    temperature: fc.nat(1),
  });
  const relations = new Set();
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 3, maxLength: 8 }), async (steps) => {
      const place = async () => (await exchangesOf(...writeRun(steps))).map(({ turn }) => turn);
      const quick = await place();
      mayHandOver.mockReturnValue(true);
      compactRequest.mockImplementation(() => {});
      expect(quick).toEqual(await place().finally(() => vi.resetAllMocks()));
      for (const { relation } of quick) relations.add(relation);
    }),
    { numRuns: 60 },
  );
  expect([...relations]).toEqual(expect.arrayContaining(["sub-agent", "branch"]));
});
