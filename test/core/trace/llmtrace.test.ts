import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseJson } from "../../../src/core/json/values";
import { matchRead, RecordParser } from "../../../src/core/trace/importers/llmtrace-lines";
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

it("parses a line as JSON.parse does, whatever it shares with earlier lines and wherever it is damaged", () => {
  const unit = fc.constantFrom("a", " ", '"', "\\", "\n", "é", "😀", "},{", ',"body":"', "\u0001", "x".repeat(700));
  const text = fc.string({ unit, maxLength: 60, size: "max" });
  const damage = fc.option(fc.tuple(fc.nat(20_000), fc.constantFrom('"', "\\", '","body":"x', "\\u00e9", "\n")));
  fc.assert(
    fc.property(text, fc.array(fc.tuple(text, text, damage), { maxLength: 4 }), (shared, variants) => {
      const parser = new RecordParser();
      for (const [before, after, [at = 0, inserted = ""] = []] of variants.map(([a, b, c]) => [a, b, c ?? undefined])) {
        const messages = [{ before }, { text: shared.repeat(8) }, { list: [after, 1] }];
        const body = JSON.stringify({ n: before.length, messages, after }, null, after.length % 2);
        for (const fields of [
          { type: "request", url: "é", body, contextLength: 5 },
          { type: "read", time: 1.5, text: after },
        ]) {
          const whole = JSON.stringify({ exchange: 1, ...fields });
          const cut = Math.max(whole.indexOf('"', 45) + 1, at % (whole.length - 1));
          const bytes = Buffer.from(whole.slice(0, cut) + inserted + whole.slice(cut));
          const expected = parseJson(String(bytes));
          const line = bytes.toString("latin1");
          const { record, parsedBody } = parser.parse(line, matchRead(line, 1)) ?? {};
          if (parsedBody) expect(parsedBody).toEqual(JSON.parse(expected.body));
          if (expected?.body !== undefined && fields.body !== undefined && expected.contextLength === 5)
            expect(record.body).toBe(expected.body);
          else if (expected?.text !== undefined)
            expect(Buffer.from(record.bytes, "latin1")).toEqual(Buffer.from(expected.text));
          else if (!expected) expect(record).toBeUndefined();
        }
      }
    }),
  );
});

it("gives the same object for a message that an earlier line had", () => {
  const parser = new RecordParser();
  const parse = (clock) => {
    const body = JSON.stringify({ messages: [{ clock }, { content: 'é "a\\" }'.repeat(1000) }] }, null, 1);
    const line = JSON.stringify({ exchange: 1, type: "request", body });
    return parser.parse(Buffer.from(line).toString("latin1")).parsedBody;
  };
  expect(parse("9:59").messages[1]).toBe(parse("10:00").messages[1]);
});
