/** What one code block of a bug report holds. */

import { findInnermostFrame } from "../../errors/crashes";
import { describeUnrelatedError } from "../../errors/refusal";
import { mentionsLlm } from "../../errors/relevance";
import { EXCEPTION, FAILURE, plainTextOf } from "../../errors/wording";
import { encodeUtf8 } from "../../util/bytes";
import type { Block } from "../pastes/blocks";
import { createMemorySource } from "../sources";
import type { Importer } from "../types";
import { addError } from "./error-message";
import { HeldSink, tryReading } from "./held-sink";

/** Signs of source code, of a command that starts a server, and of a list of versions. */
const SETUP = [
  /^(?:import [\w{*]|from [\w.]+ import |(?:const|let|func|package|using) [\w{])/m,
  /^ *(?:def \w+\(|except\b.*:$|raise [A-Z]|throw new |\w+ = (?:await )?\w+\.[\w.]+\()/m,
  /^(?:\$ )?(?:\w+=\S+ ){0,9}(?:vllm serve|python3? -m|docker run|(?:\S*\/)?llama-server -)/m,
  /^(?:PyTorch|CUDA|Python|GCC) version: /m,
];
/** Output may follow the command or the code that gave it. */
const OUTPUT = /Traceback \(|File "|^\s+at \S|\d\d:\d\d:\d\d|\b(?:ERROR|WARN(?:ING)?)\b|^(?:Error|error)\b/m;
const INSTALLATION = /^(?:\$ )?(?:uv )?(?:pip3?|npm) install |pip's dependency resolver/;

/** What a block may hold, from the least telling to the most. `code` has a request in it. */
export const KINDS = ["code", "log", "request", "fault", "response"] as const;

export interface Evidence {
  block: Block;
  held: HeldSink;
  kind: (typeof KINDS)[number];
}

export interface ReportContext {
  name: string;
  /** Then an error counts even if it does not name an LLM by itself. */
  isAboutLlm: boolean;
  importersFor(text: string): Importer[];
}

export function isSetup({ text }: Block): boolean {
  return (
    INSTALLATION.test(text) || (SETUP.some((sign) => sign.test(text)) && !OUTPUT.test(text) && !EXCEPTION.test(text))
  );
}

export async function readBlock(block: Block, context: ReportContext): Promise<Evidence | undefined> {
  const { text } = block;
  const source = createMemorySource(context.name, encodeUtf8(text));
  let held: HeldSink | undefined;
  for (const { read, form } of context.importersFor(text))
    held ??= await tryReading((sink) => read(source, sink), form);
  const only = held?.starts[0]?.only;
  const hasResponse = held?.starts.some((start) => !start.only && !start.errorText && !start.rawModelText);
  if (held && hasResponse) return { block, held, kind: "response" };
  if (isSetup(block) && !held?.starts[0]?.rawModelText)
    return held && only === "request" ? { block, held, kind: "code" } : undefined;
  if ((!held || only === "message") && context.isAboutLlm && !mentionsLlm(text) && describeUnrelatedError(text))
    return readBareError(block);
  if (only === "output" && !context.isAboutLlm) return undefined;
  return held && { block, held, kind: only === "log" || only === "request" ? only : "fault" };
}

function readBareError(block: Block): Evidence {
  const { text } = block;
  const held = new HeldSink("error message");
  const isLog = !FAILURE.test(plainTextOf(text)) && findInnermostFrame(text) !== undefined;
  addError(held, { key: "", text, line: 1 }, { only: isLog ? "log" : undefined });
  return { block, held, kind: isLog ? "log" : "fault" };
}
