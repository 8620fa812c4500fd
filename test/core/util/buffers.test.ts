import fc from "fast-check";
import { expect, it } from "vitest";
import { Column } from "../../../src/core/util/column";
import { TextBuffer, TextSpans } from "../../../src/core/util/text-buffer";

it.each([0, 8, 9, 16_384, 16_385, 70_000])("a column keeps %i values across its pages", (length) => {
  const values = Array.from({ length }, (_, at) => at >> 9);
  const column = new Column(Uint8Array);
  for (const value of values) column.push(value);
  expect(values.map((_, at) => column.get(at))).toEqual(values);
  expect([...column.toBytes()]).toEqual(values);
  expect(column.countUpTo(32)).toBe(Math.min(length, 33 * 512));
});

it("a column holds what a typed array does, where its values rise evenly and where they do not", () => {
  const stretch = fc.tuple(fc.constantFrom(1, 100, 16_384, 40_000), fc.nat(300), fc.constantFrom(0, 1, 3, -1, 0.1));
  const types = fc.constantFrom(Uint8Array, Int32Array, Float64Array);
  fc.assert(
    fc.property(types, fc.array(stretch, { minLength: 1, maxLength: 3 }), fc.nat(), (Type, stretches, changed) => {
      const values = Type.from(
        stretches.flatMap(([length, first, step]) => Array.from({ length }, (_, at) => first + at * step)),
      );
      const column = new Column(Type);
      for (const value of values) column.push(value);
      values[changed % values.length] = 7;
      column.set(changed % values.length, 7);
      expect(values.findIndex((value, at) => column.get(at) !== value)).toBe(-1);
      if (Type === Uint8Array) expect(Buffer.compare(column.toBytes(), values)).toBe(0);
    }),
    { numRuns: 100 },
  );
});

it("a text buffer slices as the plain string does, whatever was asked of it before", () => {
  const step = fc.tuple(fc.string({ minLength: 1 }), fc.nat(700), fc.nat(), fc.nat(300), fc.boolean());
  fc.assert(
    fc.property(fc.array(step, { maxLength: 6 }), (steps) => {
      const buffer = new TextBuffer();
      let text = "";
      for (const [piece, times, from, length, asksForAll] of steps) {
        for (let count = 0; count < times; count++) buffer.append(piece);
        text += piece.repeat(times);
        const start = from % (text.length + 1);
        expect(buffer.slice(start, start + length)).toBe(text.slice(start, start + length));
        if (asksForAll) expect(buffer.toString()).toBe(text);
      }
    }),
  );
});

it("spans give the pieces that they were told of, whatever else their buffers were given", () => {
  const steps = fc.array(fc.tuple(fc.nat(1), fc.string({ minLength: 1 }), fc.boolean()), { size: "large" });
  fc.assert(
    fc.property(steps, (pieces) => {
      const buffers = [new TextBuffer(), new TextBuffer()];
      const spans = new TextSpans();
      let text = "";
      for (const [at, piece, isOwn] of pieces) {
        buffers[at].append(piece);
        if (isOwn) spans.addEnd(buffers[at], piece.length);
        if (isOwn) text += piece;
      }
      expect([spans.toString(), spans.isEmpty]).toEqual([text, text === ""]);
    }),
  );
});
