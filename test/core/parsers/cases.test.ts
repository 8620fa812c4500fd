import { expect, test } from "vitest";
import { parseMessage } from "../../../src/core/parsers";
import { CASES, comparable } from "./cases";

const WARNED = [
  "ernie-x1-unwrapped-answer",
  "hermes-no-closer",
  ...["hermes", "longcat", "hunyuan_a13b", "kimi_k2"].map((name) => `${name}-marker-in-string`),
];

test.each(CASES)("$id, whole and at every split point", ({ id, text, choice, context, exact, expect: expected }) => {
  const whole = parseMessage([text], choice, context);
  expect(comparable(whole, exact)).toEqual(expected);
  expect(whole.warnings).toHaveLength(WARNED.includes(id) ? 1 : 0);
  const cuttings = Array.from({ length: text.length }, (_, at) => [text.slice(0, at), text.slice(at)]);
  const results = [text.split(""), ...cuttings].map((pieces) => JSON.stringify(parseMessage(pieces, choice, context)));
  expect([...new Set(results)]).toEqual([JSON.stringify(whole)]);
});
