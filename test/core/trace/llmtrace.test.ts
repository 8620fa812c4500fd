import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { FORMAT_LINE, recordLine } from "../../../src/core/trace/records";
import { decodeUtf8 } from "../../../src/core/util/bytes";
import { cut, pieceSizes } from "../../support/cut";
import { faultsOf, inspect, load } from "../../support/inspect";
import { chat, chatRequest, finish, text } from "../../support/streams";

const request = { type: "request", url: "http://localhost/v1/chat/completions", body: JSON.stringify(chatRequest()) };

function linesOf(exchange, body, sizes) {
  return [
    request,
    { type: "response", time: 1, status: 200, headers: [] },
    ...cut(Buffer.from(body), sizes).map((bytes, at) => ({ type: "read", time: 2 + at, bytes })),
    { type: "end", time: 9999, outcome: "complete" },
  ].map((record) => recordLine(exchange, record));
}

const answer = (content) => chat(text(content), finish("stop"));

describe(".llmtrace", () => {
  it("keeps interleaved exchanges byte for byte, wherever their reads were cut", async () => {
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.string({ unit: "grapheme", minLength: 1 }), { minLength: 1, maxLength: 3 }),
        pieceSizes,
        async (contents, sizes) => {
          const stored = contents.map((content, at) => linesOf(at + 1, answer(content), sizes));
          const mixed = Array.from({ length: Math.max(...stored.map(({ length }) => length)) }, (_, at) =>
            stored.map((lines) => lines[at] ?? ""),
          );
          const { exchanges } = await load(FORMAT_LINE + mixed.flat().join(""));
          expect(exchanges.map((each) => each.output.choices[0].content.text.toString())).toEqual(contents);
          for (const [at, { frames }] of exchanges.entries()) {
            const read = await Promise.all([1, 2, 3, 4].map((event) => frames.bytes(event)));
            expect(`${read.map(decodeUtf8).join("\n\n")}\n\n`).toBe(answer(contents[at]));
          }
        },
      ),
      { numRuns: 40 },
    );
  });

  it("gives each event the time of the read that completed it", async () => {
    const body = answer("Hi.");
    const [{ frames }] = (await load(FORMAT_LINE + linesOf(1, body, [body.indexOf("Hi."), 1e6]).join(""))).exchanges;
    expect([1, 2, 3, 4].map((event) => frames.time(event))).toEqual([2, 3, 3, 3]);
  });

  it("opens a file cut anywhere up to its last whole line, blames no server for it, and does not pass it", async () => {
    const file = FORMAT_LINE + linesOf(1, answer("Hello there."), [50]).join("");
    const firstRecordEnd = file.indexOf("\n", FORMAT_LINE.length);
    for (let end = firstRecordEnd; end < file.length; end += 13) {
      const { exchanges, error } = await inspect(file.slice(0, end));
      expect(faultsOf(exchanges[0])).toEqual([]);
      if (!file.slice(0, end).includes("[DONE]")) expect(error ?? exchanges[0].unchecked[0]).toBeDefined();
      expect(["", "Hello there."]).toContain(exchanges[0].choices[0]?.content ?? "");
    }
  });

  it("says when a newer version wrote it", async () => {
    expect((await inspect('{"llmtrace":2}\n')).error).toMatch(/format version 2, from a newer Deltascope/);
  });
});
