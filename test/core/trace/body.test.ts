import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { BodyReader } from "../../../src/core/trace/body";
import { cut, pieceSizes } from "../../support/cut";

function framesOf(body, sizes = [1 << 20]) {
  const frames = [];
  const reader = new BodyReader((frame) => frames.push(frame));
  for (const piece of cut(Buffer.from(body), sizes)) reader.push(piece);
  reader.end();
  return frames;
}

const dataOf = (body) => framesOf(body).map(({ data }) => data);

describe("BodyReader", () => {
  it.each([
    ["a byte order mark", "\ufeffdata: 1\n\n", ["1"]],
    ["CR alone", "data: 1\r\rdata: 2\r\r", ["1", "2"]],
    ["no space, and a second space", "data:1\n\ndata:  2\n\n", ["1", " 2"]],
    ["several data lines", "data: [\ndata\ndata: ]\n\n", ["[\n\n]"]],
    ["comments, ids and empty blocks", ": hi\n\nid: 7\nretry: 1\n\nevent: ping\n\ndata:\n\ndata: 1\n\n", ["1"]],
    ["a last event without its blank line", "data: 1\n\ndata: 2", ["1", "2"]],
    ["JSON Lines with a broken first line", 'ent":"x"}}\n{"a":1}\n\n{"a":2}\n', ['ent":"x"}}', '{"a":1}', '{"a":2}']],
    ["one document over several lines", '{\n"a": [\n{"b":1}\n]}\n', ['{\n"a": [\n{"b":1}\n]}']],
  ])("reads %s", (_, body, expected) => {
    expect(dataOf(body)).toEqual(expected);
  });

  it("does not carry an event's name over to the next", () => {
    expect(framesOf("event: error\n\ndata: 1\n\nevent: x\ndata: 2\n\n").map(({ name }) => name)).toEqual(["", "x"]);
  });

  it("finds every event, with its bytes and its line, however the body is cut", () => {
    const event = fc.record({
      value: fc.string({ unit: "binary" }).map((text) => JSON.stringify({ text })),
      before: fc.constantFrom("", ": ping\n", ": ping\n\n", "id: 1\n", "\n"),
    });
    fc.assert(
      fc.property(
        fc.array(event, { minLength: 1 }),
        fc.constantFrom("\n", "\r\n", "\r"),
        pieceSizes,
        (events, lineEnd, sizes) => {
          const body = events
            .map(({ value, before }) => `${before}data: ${value}\n\n`)
            .join("")
            .replaceAll("\n", lineEnd);
          const frames = framesOf(body, sizes);
          expect(frames.map(({ data }) => data)).toEqual(events.map(({ value }) => value));
          for (const { data, offset, length, line } of frames) {
            expect(
              Buffer.from(body)
                .toString("utf8", offset, offset + length)
                .endsWith(`data: ${data}`),
            ).toBe(true);
            expect(body.split(lineEnd)[line - 1]).toBe(`data: ${data}`);
          }
        },
      ),
    );
  });

  it("gives the same frames for any bytes, however they are cut", () => {
    const parts = fc.array(
      fc.oneof(
        fc
          .constantFrom("data:", "\n", "\r", "\n\n", "{", "}", '{"a":1}', ":", "é", "\ufeff")
          .map((text) => Buffer.from(text)),
        fc.uint8Array({ maxLength: 3 }),
      ),
      { maxLength: 40 },
    );
    fc.assert(
      fc.property(parts, pieceSizes, (list, sizes) => {
        expect(framesOf(Buffer.concat(list), sizes)).toEqual(framesOf(Buffer.concat(list)));
      }),
      { numRuns: 1000 },
    );
  });

  it("refuses a line that never ends", () => {
    const reader = new BodyReader(() => {});
    const piece = Buffer.alloc(1 << 24, "x");
    expect(() => Array.from({ length: 9 }, () => reader.push(piece))).toThrow(/Line 1 begins an event of over 128 MiB/);
  });
});
