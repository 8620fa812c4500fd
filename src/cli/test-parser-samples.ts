/** The texts of test-parser, from the user's files. */

import { existsSync } from "node:fs";
import { readTools } from "../core/apis/tools";
import { inferTools } from "../core/diagnose/parser-test/texts";
import type { Sample } from "../core/diagnose/parser-test/types";
import { asObject, parseJson } from "../core/json/values";
import { detectFormats, parseMessage } from "../core/parsers";
import type { ParserChoice, ParserContext } from "../core/parsers/types";
import { decodeFile, decodeLatin1 } from "../core/util/bytes";
import { UserError } from "../core/util/errors";
import { formatNumber } from "../core/util/words";
import { readInput } from "./input";
import { readTokens } from "./test-parser-tokens";

/** Each text is sent some hundreds of times. */
const MAX_CHARACTERS = 200_000;
/** A recording is binary, or has one of these words. Other files need not go through the importers. */
const MAY_BE_RECORDING = /[^\t-\r -\xff]|data:|choices|content|delta|text|response|candidates|error|output|completion/i;
const PYTHON_LIST = /^\s*\[\s*'(?:[^'\\\n]|\\.){0,200}',\s*['"]/;

export interface Given extends Pick<Sample, "name" | "text" | "tokens"> {
  context?: ParserContext;
}

export async function readSamples(
  file: string,
  named: ParserChoice,
  { tools, formats }: ParserContext,
): Promise<Sample[]> {
  return (await readTexts(file)).map(({ name, text, tokens, context: own }) => {
    if (text.trim() === "") throw new UserError(`${name} contains no text.`);
    if (text.includes("\0"))
      throw new UserError(`${name} contains binary data, or UTF-16 text without a byte order mark.`);
    if (text.length > MAX_CHARACTERS)
      throw new UserError(
        `${name} has more than ${formatNumber(MAX_CHARACTERS)} characters, which is the limit for one text.`,
      );
    const choice =
      (named.reasoning ?? named.tool) ? named : detectFormats(text, { start: named.start, formats }).choice;
    const context = { ...own, formats };
    // Many parsers drop a call to a tool that was not offered.
    const calls = parseMessage([text], choice, context).toolCalls.map((call) => ({
      name: call.name,
      args: asObject(parseJson(call.arguments)),
    }));
    return {
      name,
      text,
      tokens,
      choice,
      context: { ...context, tools: tools ?? (own?.tools?.length ? own.tools : inferTools(calls)) },
    };
  });
}

async function readTexts(file: string): Promise<Given[]> {
  const recordings = () => import("./test-parser-recordings");
  if (/#\d+$/.test(file) && !existsSync(file)) return [await (await recordings()).readPickedText(file)];
  const bytes = await readInput(file);
  const mayBeRecording = bytes.length > MAX_CHARACTERS || MAY_BE_RECORDING.test(decodeLatin1(bytes));
  const recorded = mayBeRecording && (await (await recordings()).readRecordedTexts(file, bytes));
  if (recorded) return recorded;
  const text = decodeFile(bytes, file);
  const value = parseJson(text);
  if (value === undefined && PYTHON_LIST.test(text))
    throw new UserError(`${file} looks like a Python list of tokens. Write it with json.dumps instead.`);
  return [listedTokens(file, value) ?? { name: file, text }];
}

/** A list of tokens, the reply of llama.cpp's /tokenize, or a saved case. */
function listedTokens(name: string, value: unknown): Given | undefined {
  const { pieces, tokens, tools } = asObject(value);
  const list = Array.isArray(value) ? value : (pieces ?? tokens);
  const texts = Array.isArray(list) && list.length > 0 ? readTokens(name, list) : undefined;
  return texts && { name, text: texts.join(""), tokens: texts.filter(Boolean), context: { tools: readTools(tools) } };
}
