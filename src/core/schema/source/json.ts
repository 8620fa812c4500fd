import { printParseErrorCode, visit } from "jsonc-parser";
import { MAX_NESTING } from "../../json/values";
import { grouped, quoted } from "../../util/words";
import type { Editable } from "../lint/node";
import { MAX_VALUES, SYNTAX, TOO_DEEP, TOO_LARGE } from "../rules/file";
import { setMember } from "../types";
import { type Entry, SourceError, type SourceNode } from "./tree";

const FAULTS: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  PropertyNameExpected: "Expected a member name in double quotes",
  ValueExpected: "Expected a value",
  ColonExpected: "Expected a colon",
  CommaExpected: "Expected a comma",
  CloseBraceExpected: "Expected }",
  CloseBracketExpected: "Expected ]",
  EndOfFileExpected: "Expected nothing after the value",
  InvalidSymbol: "Expected JSON, with its double quotes and its true, false and null",
  UnexpectedEndOfComment: "Expected the comment to be closed",
  UnexpectedEndOfString: "Expected the string to be closed on its line",
  InvalidEscapeCharacter: "Expected a valid escape after each backslash (a pattern needs \\\\d for \\d)",
  InvalidUnicode: "Expected four hexadecimal digits after \\u",
  InvalidCharacter: "Expected an escape in place of each tab or control character",
};

/** Reads JSON, with comments and trailing commas. */
export function readJson(text: string): SourceNode {
  const top: SourceNode = { start: 0, end: 0, value: [], entries: [] };
  const open = [top];
  let head: Omit<Entry, "node"> | undefined;
  let count = 0;

  const add = (node: SourceNode): SourceNode => {
    if (++count > MAX_VALUES)
      throw new SourceError(TOO_LARGE, `There are over ${grouped(MAX_VALUES)} values.`, node.start);
    const parent = open.at(-1) as SourceNode;
    const { start = node.start, headEnd = node.start, key } = head ?? {};
    parent.entries?.push({ start, headEnd, key, node });
    if (key === undefined) (parent.value as unknown[]).push(node.value);
    else setMember(parent.value as Editable, key, node.value);
    head = undefined;
    return node;
  };
  const begin = (value: object, start: number): void => {
    if (open.length > MAX_NESTING) throw new SourceError(TOO_LARGE, TOO_DEEP, start);
    open.push(add({ start, end: start, value, entries: [] }));
  };
  const end = (offset: number): void => {
    (open.pop() as SourceNode).end = offset + 1;
  };

  visit(
    text,
    {
      onObjectBegin: (start) => begin({}, start),
      onArrayBegin: (start) => begin([], start),
      onObjectEnd: end,
      onArrayEnd: end,
      onObjectProperty(key, start, length) {
        head = { start, headEnd: start + length, key };
      },
      onLiteralValue: (value, start, length) => void add({ start, end: start + length, value }),
      onError(code, offset, length) {
        const found = length > 0 ? quoted(text.slice(offset, offset + length), 30) : "the end of the text";
        const expected = FAULTS[printParseErrorCode(code)] ?? "Expected a valid number";
        throw new SourceError(SYNTAX, `${expected}, found ${found}.`, offset);
      },
    },
    { allowTrailingComma: true, allowEmptyContent: true },
  );
  return top.entries?.[0]?.node ?? { start: 0, end: 0, value: undefined };
}
