import { expect } from "vitest";
import { ParseLog, parseMessage } from "../../../src/core/parsers";

/** `"qwen3/hermes"`, `"/hermes"` or `"qwen3/ think_end"`. */
export function choiceOf(parsers) {
  const [names, start] = parsers.split(" ");
  const [reasoning, tool] = names.split("/");
  return { reasoning: reasoning || undefined, tool: tool || undefined, start };
}

export function logged(pieces, choice, context) {
  const log = new ParseLog();
  return { ...parseMessage(pieces, choice, context, log), spans: log.spans, rejections: log.rejections };
}

/**
 * Parses a text whole, and checks that one UTF-16 unit a piece gives the same.
 * Missing parts, and closers inside arguments, are listed apart from the other warnings.
 */
export function read(parsers, text, context = {}) {
  const whole = logged([text], choiceOf(parsers), context);
  expect(logged(text.split(""), choiceOf(parsers), context)).toEqual(whole);
  const missing = whole.warnings.filter(({ isMissingPart }) => isMissingPart);
  const closers = whole.warnings.filter(({ message }) => message.startsWith("An argument contains"));
  const warnings = whole.warnings.filter((warning) => !missing.includes(warning) && !closers.includes(warning));
  return {
    ...whole,
    warnings,
    missing,
    closers,
    calls: whole.toolCalls.map((call) => `${call.name} ${call.arguments}`),
  };
}

/** A context that offers the tool `f`. */
export function offering(properties, rest = {}) {
  return { tools: [{ name: "f", parameters: { type: "object", properties, ...rest }, strict: false }] };
}
