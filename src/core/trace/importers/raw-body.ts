import { apiOfPayload, likelyApiOf } from "../../apis";
import { errorIn, findErrorInStrayLines } from "../../apis/errors";
import { resemblesResponse } from "../../apis/foreign";
import { DONE, MENTIONS_REQUEST } from "../../apis/members";
import type { Frame } from "../../http";
import { JsonScanner } from "../../json/scanner";
import { asObject, type JsonObject, parseJson } from "../../json/values";
import { BodyReader, LINES_EDITED_BY_HAND } from "../body";
import { closeRetyped, restoreBackslashes } from "../pastes/rewrites";
import { bufferReads, headOf, mayBeCopy } from "../sources";
import { FormatMismatchError, type Importer, type Source, type TraceSink } from "../types";
import { hasChangedLines, isExcerptOfStream, isPickedValue } from "./excerpt";
import { InterleavingDetector } from "./interleaving";

const FORMAT = "response body";
/** Between the tokens of JSON, it shows that the text was copied from a web page. */
const NO_BREAK_SPACE = "\u00a0";
const RUBY_HASH = /^\s*\{\s*"\w+" ?=>/;

/** A response body saved as it came, so that whatever is wrong in it is the server's doing. */
export const rawBody: Importer = {
  form: FORMAT,
  isWire: true,
  detect: (head) => opensAsEvents(head) || opensAsJson(head) || opensAsArray(head),
  async read(source, sink) {
    const interleaving = new InterleavingDetector();
    const isCopied = !/\.(?:sse|json\w?|ndjson)$/i.test(source.name);
    if (isCopied) {
      const head = await headOf(source);
      if (isPickedValue(head) || (mayBeCopy(source) && hasChangedLines(head))) throw new FormatMismatchError();
    }
    return readBody(source, sink, (frame) => {
      if (!isAsSent(frame, isCopied) || interleaving.add(frame.data)) throw new FormatMismatchError();
    });
  },
};

/** The last resort, which finds an error page or says what else the file holds. */
export const anyBody: Importer = { form: FORMAT, isWire: true, detect: () => true, read: readBody };

async function readBody(source: Source, sink: TraceSink, check?: (frame: Frame) => void): Promise<void> {
  const exchange = sink.open({ body: bufferReads(source), delimited: false, lost: ["times", "request"], line: 1 });
  const reader = new BodyReader(
    (frame) => {
      check?.(frame);
      exchange.frame(frame);
    },
    true,
    (window) => exchange.readRun(window),
  );
  reader.readsArrays = check !== undefined;
  for await (const piece of source.pieces()) reader.push(piece);
  reader.end();
  exchange.end({ outcome: source.isTruncated ? "unrecorded" : "complete" });
}

/** Blank lines between the events, and JSON in them. */
function opensAsEvents(head: string): boolean {
  if (!/^\s*(?:data|event|id|retry)?:/.test(head)) return false;
  if (isExcerptOfStream(head)) return false;
  let singles = 0;
  let hasJoined = false;
  for (const block of head.trim().split(/(?:\r\n|\n|\r(?!\n))[ \t]*[\r\n]/)) {
    const count = block.match(/^[ \t]*data: ?(?:\{"|\[DONE)/gm)?.length ?? 0;
    if (count === 1 && ++singles > 1) return true;
    hasJoined ||= count > 1;
  }
  // A few events run together are the server's fault. If all are, the blank lines were lost in copying.
  return !hasJoined;
}

/** A JSON array of an API that streams as one. */
function opensAsArray(head: string): boolean {
  const start = /^\s*\[\s*(?=\{\s*")/.exec(head)?.[0].length;
  const first = start === undefined ? "" : head.slice(start, new JsonScanner().scan(head, start));
  return apiOfPayload(asObject(parseJson(first)))?.framings.includes("array") === true;
}

/** One answer, or chunks a line each. */
function opensAsJson(head: string): boolean {
  if (!/^\s*\{\s*"/.test(head)) return false;
  const scanner = new JsonScanner();
  const end = scanner.scan(head);
  if (scanner.fault?.character === NO_BREAK_SPACE || RUBY_HASH.test(head)) return false;
  // Indented JSON with a fault was edited by hand.
  if (scanner.status !== "complete") return resemblesResponse(head) && !(scanner.fault && /^\s*\{\s*\n/.test(head));
  const first = head.slice(0, end).trim();
  const payload = asObject(parseJson(first));
  const isResponse = likelyApiOf(payload) !== undefined;
  const rest = head.slice(end);
  if (rest.trim() === "") return isResponse || isErrorBody(payload);
  return isResponse && !first.includes("\n") && /^[ \t]*[\r\n]/.test(rest);
}

/** An application's own record may have a member named `error` too, among many others. */
function isErrorBody(payload: JsonObject): boolean {
  const isRecord = typeof asObject(payload).error === "string" && Object.keys(payload).length > 4;
  return errorIn(payload) !== undefined && !isRecord;
}

/** People put a request or a tool below a response. A saved body may hold any other JSON that the server sent. */
function isAddedByHand(data: string, isCopied: boolean): boolean {
  if (resemblesResponse(data) || data.includes('"error"')) return false;
  return isCopied
    ? /^\s*\{\s*"/.test(data) && likelyApiOf(asObject(parseJson(data))) === undefined
    : MENTIONS_REQUEST.test(data);
}

/** False for what no server sends, and a person or a terminal adds. */
function isAsSent({ framing, data, stray, line }: Frame, isCopied: boolean): boolean {
  if (stray !== "" && findErrorInStrayLines(stray) === undefined) return false;
  if (isCopied && line <= LINES_EDITED_BY_HAND && restoreBackslashes(data)) return false;
  if (framing === "json" && line > 1 && line <= LINES_EDITED_BY_HAND && isAddedByHand(data, isCopied)) return false;
  const isPlain =
    data[0] === "{" && data[data.length - 1] === "}" && (line > LINES_EDITED_BY_HAND || !data.includes("..."));
  if ((isPlain && (framing === "sse" || !data.includes("\n"))) || data.trim() === DONE) return true;
  const scanner = new JsonScanner();
  const end = scanner.scan(data);
  const isWhole = scanner.status === "complete";
  if (scanner.fault?.character === NO_BREAK_SPACE) return false;
  if (!isWhole && /\.\.\.|…/.test(data.slice(Math.max(0, end - 3), end + 3))) return false;
  const isAnnotated = /^\s*(?:\/\/|#|<-|←)/.test(data.slice(end, end + 80));
  if (isAnnotated || (!isWhole && closeRetyped(data))) return false;
  return framing === "sse" || (/^\s*\{/.test(data) && (!isWhole || data.slice(end).trim() === ""));
}
