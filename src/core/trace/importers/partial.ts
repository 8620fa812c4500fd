/** Texts that hold no response and no error of an API, and still show something. */

import { wrapArguments, wrapPrintedFields } from "../../apis";
import { findJoinedObjects } from "../../errors/quotes";
import { reportedFailure } from "../../errors/search";
import { FAILURE } from "../../errors/wording";
import { scanJson } from "../../json/scanner";
import { redactFreeText } from "../../redact/policy";
import { decodeUtf8, MEBIBYTE, NO_BYTES } from "../../util/bytes";
import { readQuoted } from "../escapes";
import type { Leftovers } from "../pastes/types";
import { memorySource } from "../sources";
import { FormatMismatchError, type Source, type TraceSink } from "../types";
import { readErrors } from "./error-message";
import { addPayload } from "./payload";

/** One printed object, perhaps in a fence or behind a label. */
const PRINTED_ARGUMENTS =
  /^(?:```\w*\s+|`)?(?<label>[\w ]{0,30}(?:arguments|args)\W{0,3}\s{0,9})?(?<text>\{.*?)\s?`{0,3}$/is;

const ARGUMENTS_STRING = /\barguments["']?(?:: ?|=)(?=["'])/;

/** An application's own message or log about an LLM. */
export function readMessage(source: Source, sink: TraceSink, left: Leftovers): Promise<void> {
  return readErrors(source, sink, reportedFailure, left, "message");
}

export function readRequests(source: Source, sink: TraceSink, { requests }: Leftovers): void {
  if (requests.length === 0) throw new FormatMismatchError();
  const body = memorySource(source.name, NO_BYTES);
  for (const { request, line } of requests) {
    const exchange = sink.open({ body, delimited: true, lost: ["framing", "times"], line, request, only: "request" });
    exchange.end({ outcome: "unrecorded", message: "The text holds only the request." });
  }
}

/** A call's arguments without the call. Without a label, only their being broken tells them from any other JSON. */
export async function readArguments(source: Source, sink: TraceSink): Promise<void> {
  const pasted = await shortTextOf(source);
  const text =
    findQuotedArguments(pasted) ??
    (pasted.length < 2000 ? findJoinedObjects(pasted) : undefined) ??
    findBareArguments(pasted);
  if (text === undefined) throw new FormatMismatchError();
  addPayload(sink, wrapArguments(redactFreeText(text)), { line: 1, only: "arguments" });
}

/** Arguments in a string, as a lone member has them. An error beside them says more. */
function findQuotedArguments(pasted: string): string | undefined {
  const start = ARGUMENTS_STRING.exec(pasted);
  const quoted = start && readQuoted(pasted, start.index + start[0].length);
  if (!start || typeof quoted?.value !== "string") return undefined;
  const rest = pasted.slice(0, start.index) + pasted.slice(quoted.end);
  return rest.length > 300 || FAILURE.test(rest) ? undefined : quoted.value;
}

function findBareArguments(pasted: string): string | undefined {
  const { label, text = "" } = PRINTED_ARGUMENTS.exec(pasted)?.groups ?? {};
  const { status, fault } = scanJson(text);
  // JSON Lines and indented documents are files of other kinds.
  const isBroken = status !== "complete" && !/^\{\s*\n|\}\s*\n/.test(text.slice(0, fault?.offset));
  return text !== "" && (label || (isBroken && !/^\{\W*(?:error|message|model|id|level|time)/.test(text)))
    ? text
    : undefined;
}

/** A message whose fields a script printed one by one. */
export async function readPrintedMessage(source: Source, sink: TraceSink): Promise<void> {
  const data = wrapPrintedFields(redactFreeText(await shortTextOf(source)));
  if (data === undefined) throw new FormatMismatchError();
  addPayload(sink, data, { line: 1 });
}

async function shortTextOf(source: Source): Promise<string> {
  if (source.size > MEBIBYTE) throw new FormatMismatchError();
  return decodeUtf8(await source.read(0, source.size))
    .replaceAll("\r\n", "\n")
    .trim();
}
