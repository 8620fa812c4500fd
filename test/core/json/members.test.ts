import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeString, MemberScanner } from "../../../src/core/json/members";
import { cut, pieceSizes } from "../../support/cut";

function scan(pieces) {
  const result = { members: [], passed: "" };
  let key: string | undefined;
  let inValue = false;
  const scanner = new MemberScanner({
    key: (name) => (key = name),
    openValue() {
      inValue = true;
      result.members.push([key, ""]);
    },
    closeValue: () => (inValue = false),
    text(_, text) {
      result.passed += text;
      if (inValue) result.members.at(-1)[1] += text;
    },
  });
  for (const piece of pieces) {
    for (let at = 0; at < piece.length && !scanner.done; ) at = scanner.scan(piece, at);
  }
  return { ...result, done: scanner.done, fault: scanner.fault?.offset };
}

const objects = fc.dictionary(fc.string({ unit: "binary" }), fc.jsonValue({ maxDepth: 2 }));

test("gives each member's exact text, and stops where the object closes", () => {
  fc.assert(
    fc.property(objects, pieceSizes, (object, sizes) => {
      const text = JSON.stringify(object);
      const members = Object.entries(object).map(([key, value]) => [key, JSON.stringify(value)]);
      expect(scan(cut(`${text}{"next": 1}`, sizes))).toEqual({ members, passed: text, done: true, fault: undefined });
    }),
  );
});

test("any text reads the same however it is cut, and all of it is passed on", () => {
  const texts = fc.string({ unit: fc.constantFrom(...'{}[]":,\\ \n1a'), maxLength: 40, size: "max" });
  fc.assert(
    fc.property(texts, pieceSizes, (rest, sizes) => {
      const text = `{"k":${rest}`;
      const whole = scan([text]);
      expect(scan(cut(text, sizes))).toEqual(whole);
      expect(whole.passed).toBe(whole.done ? text.slice(0, whole.passed.length) : text);
    }),
  );
});

test.each([
  ['{"a": \t\r\n', [], undefined],
  ['{"\\u0061": { "b": "}', [["a", '{ "b": "}']], undefined],
  ['{"a": "\n"}', [["a", '"\n"']], undefined],
  [
    '{"a": {"b": [1}, "c": None}',
    [
      ["a", '{"b": [1}'],
      ["c", "None"],
    ],
    14,
  ],
])("reads %j", (text, members, fault) => {
  expect(scan([text])).toMatchObject({ members, fault });
});

test.each([
  [String.raw`"a\"\\\u00e9\\"`, 'a"\\é\\'],
  [String.raw`"cut\"`, 'cut"'],
  [String.raw`"\d\u00`, String.raw`\d\u00`],
])("decodes %s", (literal, text) => {
  expect(decodeString(literal)).toBe(text);
});
