import stripAnsi from "strip-ansi";
import { wrapErrorText } from "../../apis/errors";
import { EXCEPTION, findKnownError, findStatus, mentionsLlm } from "../../errors/match";
import { jsonFrame } from "../../http";
import { redactFreeText } from "../../redact/policy";
import { decodeUtf8, encodeUtf8, MEBIBYTE } from "../../util/bytes";
import { formatSize } from "../../util/words";
import { memorySource } from "../sources";
import { FormatMismatchError, type Importer, type Source, type TraceSink } from "../types";

const MAX_BYTES = 16 * MEBIBYTE;
/** A text up to this long is one error. A longer one is a log, and is searched in windows of half this. */
const MAX_MESSAGE_CHARACTERS = 8000;
const WINDOW_OVERLAP = 1000;

/** Signs of a request or a response, which say more than an error does. */
const TRAFFIC =
  /\b(?:choices|delta|candidates|messages|input|contents)\\*["']?\s*[:=]\s*[[{]|\bcurl\b|^\W*HTTP\/[\d.]+ \d|^\s*data:/m;
/** A model may write of an error too. */
const MODEL_TEXT = /^\s*(?:<[^\s<>]+>|\[[A-Z_]+\])(?!.{0,20}(?:error|warn))/i;
/** Code and documents quote errors that did not happen. */
const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|c|cpp|h|html|rst|ya?ml|toml|jinja)$/i;

/** An error message in any wrapping, or a log that holds some. */
export const errorMessage: Importer = {
  form: "error message",
  detect: (head) => !MODEL_TEXT.test(head),
  read: readErrors,
};

/** The same, for a short text that holds nothing else. It goes before the pastes, which would keep only its JSON. */
export const loneErrorMessage: Importer = {
  ...errorMessage,
  read: (source, sink) => readErrors(source, sink, true),
  detect: (head) => head.length <= MAX_MESSAGE_CHARACTERS && !TRAFFIC.test(head) && errorMessage.detect(head),
};

async function readErrors(source: Source, sink: TraceSink, needsStatus = false): Promise<void> {
  if (SOURCE_FILE.test(source.name)) throw new FormatMismatchError();
  const text = stripAnsi(decodeUtf8(await source.read(0, Math.min(source.size, MAX_BYTES)))).replaceAll("\r\n", "\n");
  const found =
    text.length > MAX_MESSAGE_CHARACTERS ? searchLog(text) : isLlmError(text, needsStatus) ? [{ text, line: 1 }] : [];
  if (found.length === 0) throw new FormatMismatchError();
  for (const { text, line } of found) {
    const errorText = redactFreeText(text.trim());
    const data = wrapErrorText(errorText);
    const body = memorySource(source.name, encodeUtf8(data));
    const exchange = sink.open({
      body,
      delimited: true,
      lost: ["framing", "envelope", "times", "request"],
      line,
      errorText,
    });
    const status = findStatus(errorText);
    if (status !== undefined) exchange.respond({ status, headers: [], time: Number.NaN });
    exchange.frame(jsonFrame(data, 0, body.size, line));
    exchange.end({ outcome: "complete" });
  }
  if (source.size > MAX_BYTES)
    sink.fail(0, `Only the first ${formatSize(MAX_BYTES)} of a log are searched for errors.`);
}

/** With `needsStatus`, an exception that nothing explains is left to the other importers first. */
function isLlmError(text: string, needsStatus: boolean): boolean {
  if (findKnownError(text)) return true;
  return mentionsLlm(text) && (findStatus(text) !== undefined || (!needsStatus && EXCEPTION.test(text)));
}

/** The first of each known error, with the lines around it. */
function searchLog(log: string): { text: string; line: number }[] {
  const size = MAX_MESSAGE_CHARACTERS / 2;

  const found = new Map<string, { text: string; line: number }>();
  for (let start = 0, line = 1; start < log.length; start += size - WINDOW_OVERLAP) {
    const text = log.slice(start, start + size);
    const id = findKnownError(text)?.id;

    if (id !== undefined && !found.has(id)) found.set(id, { text, line });
    line += text.slice(0, size - WINDOW_OVERLAP).split("\n").length - 1;
  }
  return [...found.values()];
}
