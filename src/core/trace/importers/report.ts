/** A bug report, whose evidence is in its code blocks. The words, the code and the versions around them would mislead. */

import { findInnermostFrame } from "../../errors/crashes";
import { describeUnrelatedError } from "../../errors/refusal";
import { mentionsLlm } from "../../errors/relevance";
import { thrownError } from "../../errors/search";
import { EXCEPTION, FAILURE, plainTextOf } from "../../errors/wording";
import { Redactor } from "../../redact/redactor";
import { encodeUtf8 } from "../../util/bytes";
import { NoTraceError } from "../../util/errors";
import { yieldIfDue } from "../../util/event-loop";
import { type Block, splitBlocks } from "../pastes/blocks";
import { readPaste } from "../pastes/paste";
import { findPastedTools, withTools } from "../pastes/tools";
import type { Leftovers } from "../pastes/types";
import { createMemorySource, MAX_COPIED_TEXT } from "../sources";
import { type ExchangeStart, FormatMismatchError, type Importer, type Source, type TraceSink } from "../types";
import { addError } from "./error-message";
import { HeldSink } from "./held-sink";
import { readModelText } from "./model-text";
import { readAnyPaste } from "./partial";
import { MAX_REPORT_BYTES, shortTextOf } from "./plain-text";

/** Source code, a command that starts a server, or a list of versions. */
const SETUP =
  /^(?:import [\w{*]|from [\w.]+ import |(?:const|let|func|package|using) [\w{]|(?:\$ )?(?:\w+=\S+ ){0,9}(?:vllm serve|python3? -m|docker run|(?:\S*\/)?llama-server -|(?:pip|npm) install)|(?:PyTorch|CUDA|Python|GCC) version: )/m;
/** Output may follow the command or the code that gave it. */
const OUTPUT = /Traceback \(|^\s+at \S|\d\d:\d\d:\d\d|\b(?:ERROR|WARN(?:ING)?)\b|^(?:Error|error)\b/m;

const LOG_LINE = /^\W{0,9}[\d/T -]{0,12}\d\d:\d\d:\d\d/m;

/** What a block may hold, from the least telling to the most. Those before `fault` are shown only for lack of better. */
const KINDS = ["code", "log", "request", "fault", "response"] as const;

interface Evidence {
  block: Block;
  held: HeldSink;
  kind: (typeof KINDS)[number];
}

/** Gives the importers of one block. */
type ImportersFor = (text: string) => Importer[];

/** Returns the form of the first block that is shown, unless that is a response. */
export async function readReport(
  source: Source,
  sink: TraceSink,
  importersFor: ImportersFor,
): Promise<string | undefined> {
  const text = source.size <= MAX_REPORT_BYTES ? await shortTextOf(source) : "";
  const { blocks = [], prose = "" } = splitBlocks(text) ?? {};
  if (blocks.length === 0 || (await holdsEvidence(prose, blocks, source.name))) throw new FormatMismatchError();

  const isAboutLlm = mentionsLlm(text);
  const found: Evidence[] = [];
  for (const block of blocks) {
    const evidence = await readBlock(block, source.name, importersFor, isAboutLlm);
    // A document with a title quotes examples of what models write.
    if (evidence && !(text.startsWith("# ") && evidence.held.starts[0]?.rawModelText)) found.push(evidence);
  }
  const left: Leftovers = { requests: [] };
  const isPaste = (await tryReading((held) => readAnyPaste(source, held, left))) !== undefined;
  if (found.length === 0 || isReadAsWhole(found, isPaste, left)) throw new FormatMismatchError();

  const least = Math.min(KINDS.indexOf("fault"), Math.max(...found.map(({ kind }) => KINDS.indexOf(kind))));
  const shown = found.filter(({ kind }) => KINDS.indexOf(kind) >= least);
  passOn(shown, blocks.length > 1 ? withTools(sink, findPastedTools(text)) : sink, left);
  const others = blocks.filter((block) => !shown.some((each) => each.block === block));
  if (others[0])
    sink.skip(
      others[0].linesBefore,
      `No response or error was read from ${others.length > 1 ? `this and ${others.length - 1} more of the code blocks` : "this code block"}.`,
    );
  return shown[0]?.kind === "response" ? undefined : shown[0]?.held.form;
}

/** A response may need its log's prefixes, go on in the next block, or have its request in another. Of a damaged one, the paste reader names the cause. */
function isReadAsWhole(found: readonly Evidence[], isPaste: boolean, { requests, isDamaged }: Leftovers): boolean {
  const count = (...kinds: Evidence["kind"][]): number => found.filter(({ kind }) => kinds.includes(kind)).length;
  if (count("response") === 0) return isDamaged === true && count("fault") === 0;
  const isFromLog = found.some(({ kind, block }) => kind === "response" && block.isFromLog);
  return isPaste && (isFromLog || count("response") > 1 || (requests.length > 0 && count("request", "code") > 0));
}

/** Whether the words between the blocks are no author's: a model's answer and a log may have code blocks too. */
async function holdsEvidence(prose: string, blocks: readonly Block[], name: string): Promise<boolean> {
  if (thrownError(prose) || LOG_LINE.test(prose) || blocks.some(({ label }) => label.startsWith("tool"))) return true;
  const source = createMemorySource(name, encodeUtf8(prose));
  for (const read of [readPaste, readModelText])
    if (await tryReading((held) => read(source, held, { requests: [] }))) return true;
  return false;
}

/** With `isAboutLlm`, an error counts even if it does not name an LLM by itself. */
async function readBlock(
  block: Block,
  name: string,
  importersFor: ImportersFor,
  isAboutLlm: boolean,
): Promise<Evidence | undefined> {
  const { text } = block;
  const source = createMemorySource(name, encodeUtf8(text));
  let held: HeldSink | undefined;
  for (const { read, form } of importersFor(text)) held ??= await tryReading((sink) => read(source, sink), form);
  const only = held?.starts[0]?.only;
  if (SETUP.test(text) && !OUTPUT.test(text) && !EXCEPTION.test(text) && (only !== undefined || !held))
    return held && only === "request" ? { block, held, kind: "code" } : undefined;
  if ((!held || only === "message") && isAboutLlm && !mentionsLlm(text) && describeUnrelatedError(text))
    return readBareError(block);
  if (!held) return undefined;
  if (only === "log" || only === "request") return { block, held, kind: only };
  const hasResponse = held.starts.some((start) => !start.only && !start.errorText && !start.rawModelText);
  return { block, held, kind: hasResponse ? "response" : "fault" };
}

function readBareError(block: Block): Evidence {
  const { text } = block;
  const held = new HeldSink("error message");
  const isLog = !FAILURE.test(plainTextOf(text)) && findInnermostFrame(text) !== undefined;
  addError(held, { key: "", text, line: 1 }, { only: isLog ? "log" : undefined });
  return { block, held, kind: isLog ? "log" : "fault" };
}

/** Adds what the whole text shows: the credentials of any block, and the request of a lone error. */
function passOn(shown: readonly Evidence[], sink: TraceSink, { requests, secrets = [] }: Leftovers): void {
  const redactor = new Redactor(undefined, [], undefined, secrets);
  const isError = ({ errorText, only }: ExchangeStart): boolean => errorText !== undefined && only !== "log";
  // With more of either, nothing says which error belongs to which request.
  const errorCount = shown.flatMap(({ held }) => held.starts).filter(isError).length;
  const request = errorCount === 1 && requests.length === 1 ? requests[0]?.request : undefined;
  for (const { block, held } of shown)
    held.passTo(sink, block.linesBefore, (start) => ({
      ...start,
      request: start.request ?? (isError(start) ? request : undefined),
      errorText: start.errorText && redactor.redactText(start.errorText),
      otherSecrets: [...secrets, ...(start.otherSecrets ?? [])],
      copiedText: start.line === held.starts[0]?.line && block.text.length <= MAX_COPIED_TEXT ? block.text : undefined,
    }));
}

async function tryReading(read: (sink: TraceSink) => Promise<void>, form?: string): Promise<HeldSink | undefined> {
  await yieldIfDue();
  const held = new HeldSink(form);
  try {
    await read(held);
    return held;
  } catch (error) {
    if (error instanceof FormatMismatchError || error instanceof NoTraceError) return undefined;
    throw error;
  }
}
