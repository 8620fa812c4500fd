import fc from "fast-check";
import { expect, it } from "vitest";
import { SharingParser } from "../../../src/core/json/sharing-parser";
import { parseJson } from "../../../src/core/json/values";

const padding = "x".repeat(5000);
const item = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 1 })));

it("gives what JSON.parse gives, whatever came before, and wherever a text is damaged", () => {
  const edit = fc.record({
    picks: fc.array(fc.nat(7), { maxLength: 8 }),
    indent: fc.constantFrom(0, 0, 2),
    damage: fc.option(fc.tuple(fc.nat(300), fc.nat(2), fc.constantFrom("", ",", "]", "}", '"', "1", " ", "{"))),
  });
  fc.assert(
    fc.property(fc.array(item, { minLength: 8, maxLength: 8 }), fc.array(edit, { maxLength: 6 }), (pool, edits) => {
      const parser = new SharingParser();
      for (const { picks, indent, damage } of edits) {
        const items = picks.map((at) => pool[at]);
        const whole = JSON.stringify(
          { n: picks.length * 5, list: [{}, ...items], other: items[0], padding },
          null,
          indent,
        );
        const [at = 0, removed = 0, inserted = ""] = damage ?? [];
        const text = whole.slice(0, at) + inserted + whole.slice(at + removed);
        expect(JSON.stringify(parser.parse(text))).toBe(JSON.stringify(parseJson(text)));
      }
    }),
  );
});

it("gives the same object for an item that comes again, even after a changed one", () => {
  const parser = new SharingParser();
  const parse = (clock) => parser.parse(JSON.stringify({ messages: [{ clock }, { padding }], tools: [{ name: "f" }] }));
  const [first, second] = [parse("9:59"), parse("10:00")];
  expect(second.messages[0]).toEqual({ clock: "10:00" });
  expect(second.messages[1]).toBe(first.messages[1]);
  expect(second.tools[0]).toBe(first.tools[0]);
});

it("keeps the histories of many agents that take turns, and forgets what never came again", () => {
  const parser = new SharingParser();
  const once = JSON.stringify({ messages: [{ padding, once: true }] });
  const lone = parser.parse(once).messages[0];
  const histories = Array.from({ length: 30 }, () => []);
  const firsts = [];
  for (let turn = 0; turn < 12; turn++)
    for (const [agent, messages] of histories.entries()) {
      messages.push({ agent, turn, content: "x".repeat(20_000) });
      const [first] = parser.parse(JSON.stringify({ messages })).messages;
      firsts[agent] ??= first;
      expect(first).toBe(firsts[agent]);
    }
  expect(parser.parse(once).messages[0]).not.toBe(lone);
});

it("gives what JSON.parse gives for short texts with a steady member, wherever its name stands", () => {
  const value = fc.oneof(
    item,
    fc.constantFrom([{ name: "f" }], [], "\0", { tools: [1] }, { 'a"tools': [2] }, '"tools":[3]'),
  );
  const members = fc.array(fc.tuple(fc.constantFrom("tools", "other", 'a"tools'), value), { maxLength: 4 });
  const damage = fc.option(fc.tuple(fc.nat(60), fc.nat(2), fc.constantFrom("", ",", "]", "}", '"', " ")));
  fc.assert(
    fc.property(fc.array(fc.tuple(members, fc.constantFrom(":", ": "), damage), { maxLength: 8 }), (texts) => {
      const parser = new SharingParser(undefined, "tools");
      for (const [pairs, colon, edit] of texts) {
        const whole = `{${pairs.map((pair) => pair.map((part) => JSON.stringify(part)).join(colon))}}`;
        const [at = 0, removed = 0, inserted = ""] = edit ?? [];
        const text = whole.slice(0, at) + inserted + whole.slice(at + removed);
        // A list is learnt only when it has come many times.
        const results = new Set(Array.from({ length: 20 }, () => JSON.stringify(parser.parse(text))));
        expect([...results]).toEqual([JSON.stringify(parseJson(text))]);
      }
    }),
    { numRuns: 500 },
  );
});

it("shares the steady member of short texts", () => {
  const parser = new SharingParser(undefined, "tools");
  const parse = (_, n) => parser.parse(JSON.stringify({ n, tools: [{ name: n % 2 ? "f" : "g" }] }));
  const values = Array.from({ length: 100 }, parse);
  for (const at of [98, 99]) expect(values[at].tools[0]).toBe(values[at - 2].tools[0]);
});
