import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { JsonScanner, scanJson } from "../../../src/core/json/scanner";
import { formatPath, JsonTree, NO_NODE } from "../../../src/core/json/tree";
import { parseJson } from "../../../src/core/json/values";
import { TextBuffer } from "../../../src/core/util/text-buffer";
import { cut, pieceSizes } from "../../support/cut";

/** The scanner skips long strings in another way than short ones. */
const longString = fc
  .array(fc.tuple(fc.constantFrom(...'a"\\\n\x01é'), fc.constantFrom(1, 2, 47, 60, 1100)), { maxLength: 6 })
  .map((runs) => runs.map(([character, count]) => character.repeat(count)).join(""));
const jsonText = fc
  .tuple(fc.oneof(fc.jsonValue({ stringUnit: "binary" }), longString), fc.constantFrom(0, 1))
  .map(([value, indent]) => JSON.stringify(value, null, indent));
const damagedText = fc
  .tuple(jsonText, fc.nat(), fc.constantFrom(..."{}[]\",:\\ \n0-.eEtu'", ""), fc.nat(2))
  .map(([text, at, insert, drop]) => text.slice(0, at % text.length) + insert + text.slice((at % text.length) + drop));

describe("JsonScanner", () => {
  it("accepts exactly what JSON.parse accepts", () => {
    fc.assert(
      fc.property(damagedText, (text) => {
        expect(scanJson(text).status === "complete").toBe(parseJson(text) !== undefined);
      }),
      { numRuns: 5000 },
    );
  });

  it("finds no fault in any prefix of valid JSON", () => {
    fc.assert(
      fc.property(jsonText, fc.nat(), (text, at) => {
        expect(scanJson(text.slice(0, at % text.length)).fault).toBeUndefined();
      }),
    );
  });

  it("gives the same result however the text is cut", () => {
    fc.assert(
      fc.property(damagedText, pieceSizes, (text, sizes) => {
        const scanner = new JsonScanner();
        for (const piece of cut(text, sizes)) scanner.push(piece);
        expect([scanner.status, scanner.fault]).toEqual([scanJson(text).status, scanJson(text).fault]);
      }),
    );
  });

  it.each([
    ["{'a': 1}", 1],
    ['{"a": 1,}', 8],
    ['{"a": "x\ny"}', 8],
    ['{"a": 01}', 7],
    ['{"a": True}', 6],
    ['{"a": "\\x"}', 8],
    ['{"a": 1}}', 8],
    ["{} </tool_call>", 3],
  ])("puts the first bad character of %j at %i", (text, offset) => {
    expect(scanJson(text).fault?.offset).toBe(offset);
  });

  it("stops at the end of the value, so that a caller can read on", () => {
    expect(new JsonScanner().scan('x{"a": "}"} rest', 1)).toBe(11);
  });
});

describe("JsonTree", () => {
  it("maps every path to the text of its value, however the text arrives", () => {
    fc.assert(
      fc.property(jsonText, pieceSizes, (inner, sizes) => {
        const text = `[${inner}]`;
        const buffer = new TextBuffer();
        const tree = new JsonTree(buffer);
        for (const piece of cut(text, sizes)) {
          buffer.append(piece);
          tree.update();
        }
        for (let id = 0; id < tree.countAt(text.length); id++) {
          const { start, end } = tree.node(id);
          const value = tree.pathOf(id).reduce((parent, key) => parent[key], JSON.parse(text));
          expect(JSON.parse(text.slice(start, end))).toEqual(value);
        }
      }),
    );
  });

  it("names the path being written at any offset", () => {
    const text = '{"days": 30, "a b": ["°C", "km/h"]}';
    const tree = new JsonTree(text).update();
    const pathAfter = (prefix) => formatPath(tree.pathOf(tree.openNodeAt(text.indexOf(prefix) + prefix.length)));
    expect(["{", "30", "30,", "[", '"km', '"km/h"'].map(pathAfter)).toEqual([
      "$",
      "$.days",
      "$",
      '$["a b"]',
      '$["a b"][1]',
      '$["a b"]',
    ]);
    expect(tree.openNodeAt(text.length)).toBe(NO_NODE);
  });
});

describe("TextBuffer", () => {
  it("slices as a string does, between any two appends", () => {
    const steps = fc.array(
      fc.tuple(fc.array(fc.string({ maxLength: 6 }), { maxLength: 300, size: "large" }), fc.nat(200), fc.nat(200)),
    );
    fc.assert(
      fc.property(steps, (list) => {
        const buffer = new TextBuffer();
        let whole = "";
        for (const [pieces, back, length] of list) {
          for (const piece of pieces) buffer.append(piece);
          whole += pieces.join("");
          const start = Math.max(0, whole.length - back);
          expect(buffer.slice(start, start + length)).toBe(whole.slice(start, start + length));
        }
        expect(buffer.toString()).toBe(whole);
      }),
    );
  });
});

it("gives each path the same, in whatever order paths are asked for", () => {
  fc.assert(
    fc.property(jsonText, fc.array(fc.nat(), { maxLength: 30 }), (text, picks) => {
      const tree = new JsonTree(text).update();
      for (const id of picks.map((pick) => pick % tree.countAt(text.length))) {
        expect(tree.pathOf(id)).toEqual(new JsonTree(text).update().pathOf(id));
      }
    }),
  );
});
