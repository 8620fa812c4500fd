/** The texts of test-parser, from the user's files. */

import { existsSync } from "node:fs";
import { readTools } from "../core/apis/tools";
import { inferTools } from "../core/diagnose/parser-test/texts";
import type { Sample } from "../core/diagnose/parser-test/types";
import type { Exchange } from "../core/exchange/model";
import { parserContextOf } from "../core/exchange/reparse";
import { Inspection } from "../core/inspection";
import { asObject, parseJson } from "../core/json/values";
import { detectFormats, parseMessage } from "../core/parsers";
import type { ParserChoice, ParserContext } from "../core/parsers/types";
import { memorySource } from "../core/trace/sources";
import { decodeFile } from "../core/util/bytes";
import { UserError } from "../core/util/errors";
import { formatNumber } from "../core/util/words";
import { readInput, traceFile } from "./input";
import { pickExchange } from "./pick";

/** Each text is sent some hundreds of times. */
const MAX_CHARACTERS = 200_000;

interface Given extends Pick<Sample, "name" | "text" | "tokens"> {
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
  if (/#\d+$/.test(file) && !existsSync(file)) return [recordedText(file, await pickExchange(file))];
  const bytes = await readInput(file);
  const inspection = new Inspection();
  await inspection.loadFile({ ...traceFile(file), open: async () => memorySource(file, bytes) });
  const { store, failure } = inspection;
  const exchanges = await Promise.all(Array.from({ length: store.count }, (_, index) => store.get(index)));
  if (exchanges.some(({ recognised, origin }) => recognised && !origin.rawModelText)) {
    if (failure) throw new UserError(`${file}: ${failure}`);
    return exchanges.map((exchange, index) =>
      recordedText(exchanges.length > 1 ? `${file}#${index + 1}` : file, exchange),
    );
  }
  const text = decodeFile(bytes, file);
  return [listedTokens(file, parseJson(text)) ?? { name: file, text }];
}

/** A list of tokens, the reply of llama.cpp's /tokenize, or a saved case. */
function listedTokens(name: string, value: unknown): Given | undefined {
  const { pieces, tokens, tools } = asObject(value);
  const list = Array.isArray(value) ? value : (pieces ?? tokens);
  if (!Array.isArray(list) || list.length === 0) return undefined;
  // llama.cpp lists the bytes of a token that ends inside a character. A server holds those back until it is whole.
  const decoder = new TextDecoder();
  const texts = list.map((item) => {
    const piece = asObject(item).piece ?? item;
    return Array.isArray(piece) ? decoder.decode(Uint8Array.from(piece), { stream: true }) : piece;
  });
  if (list.every(Number.isInteger))
    throw new UserError(`${name} lists token ids. List the text of each token instead.`);
  if (!texts.every((text) => typeof text === "string")) return undefined;
  return { name, text: texts.join(""), tokens: texts.filter(Boolean), context: { tools: readTools(tools) } };
}

function recordedText(name: string, exchange: Exchange): Given {
  const [choice] = exchange.output.choices;
  const track = choice?.content;
  if (choice?.reasoning || choice?.calls.length)
    throw new UserError(
      `The server has already parsed the output in ${name}. Record it with the parsers off, or from the Completions API.`,
    );
  const deltas = Array.from({ length: track?.deltaCount ?? 0 }, (_, delta) => track?.textOf(delta) ?? "").filter(
    Boolean,
  );
  return {
    name,
    text: deltas.join(""),
    tokens: deltas.length > 1 ? deltas : undefined,
    context: parserContextOf(exchange, choice?.index ?? 0),
  };
}
