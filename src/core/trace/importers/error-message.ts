import stripAnsi from "strip-ansi";
import { wrapErrorText } from "../../apis/errors";
import { apiError, type ErrorTest, type FoundError, findErrors, knownError } from "../../errors/search";
import { FAILURE, findStatus, MAX_MESSAGE_CHARACTERS } from "../../errors/wording";
import { redactFreeText } from "../../redact/policy";
import { Redactor } from "../../redact/redactor";
import { decodeUtf8, MEBIBYTE } from "../../util/bytes";
import { formatSize } from "../../util/words";
import type { Leftovers } from "../pastes/types";
import { type ExchangeStart, FormatMismatchError, type Source, type TraceSink } from "../types";
import { addPayload } from "./payload";

const MAX_BYTES = 16 * MEBIBYTE;

/** Reads an API's error message in any wrapping, or a log that holds some. */
export function readApiErrors(source: Source, sink: TraceSink, left: Leftovers): Promise<void> {
  return readErrors(source, sink, source.size > MAX_MESSAGE_CHARACTERS ? knownError : apiError, left);
}

export async function readErrors(
  source: Source,
  sink: TraceSink,
  test: ErrorTest,
  { requests, isDamaged }: Leftovers,
  only?: ExchangeStart["only"],
): Promise<void> {
  const text = stripAnsi(decodeUtf8(await source.read(0, Math.min(source.size, MAX_BYTES))));
  const lines = text.replaceAll("\u00a0", " ").split(/\r\n?|\n/);
  // A prompt may speak of errors too.
  for (const { line, lastLine } of requests)
    if (!FAILURE.test((lines[line - 1] ?? "").replace(/\{.*/s, ""))) lines.fill("", line - 1, lastLine);
  const found = findErrors(lines.join("\n"), test);
  const isQuiet = found[0]?.key === "log";
  // The paste reader can say better why a response was not read.
  if (found.length === 0 || (isQuiet && (isDamaged || requests.length > 0))) throw new FormatMismatchError();
  // With more of either, nothing says which error belongs to which request.
  const request = found.length === 1 && requests.length === 1 ? requests[0]?.request : undefined;
  for (const error of found) addError(sink, error, { request, only: isQuiet ? "log" : only });
  if (source.size > MAX_BYTES)
    sink.fail(0, `Only the first ${formatSize(MAX_BYTES)} of a log are searched for errors.`);
}

export function addError(sink: TraceSink, { text, line }: FoundError, start?: Partial<ExchangeStart>): void {
  const errorText = redactFreeText(new Redactor(start?.request).redactText(text.trim()));
  addPayload(sink, wrapErrorText(errorText), { ...start, line, errorText }, findStatus(errorText));
}
