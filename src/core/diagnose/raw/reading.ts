import type { Exchange } from "../../exchange/model";
import { parserContextOf } from "../../exchange/reparse";
import { detectFormats, type ParsedMessage, parseMessage } from "../../parsers";
import type { ParserChoice } from "../../parsers/types";
import type { RawText } from "./evidence";

/** Servers take these off before their parsers run. */
const END_OF_TURN =
  /(?:<\|(?:im_end|endoftext|eot|eot_id|eom_id|EOT|end|user|observation)\|>|<end_of_turn>|<turn\|>|<eos>|<\/s>|<｜end▁of▁sentence｜>)$/;

export interface RawParse {
  parsers: ParserChoice;
  message: ParsedMessage;
}

/** Our own parse of raw text, by the chosen parsers or else those that fit it. */
export function readRaw({ text, prompt }: RawText, exchange: Exchange, chosen?: ParserChoice): RawParse {
  const output = beforeStop(text.replace(END_OF_TURN, ""), exchange);
  const parsers = chosen?.reasoning || chosen?.tool ? chosen : detect(output, exchange, chosen);
  const context = parserContextOf(exchange, 0);
  return { parsers, message: parseMessage([output], parsers, { ...context, prompt: prompt || context.prompt }) };
}

function beforeStop(text: string, { request }: Exchange): string {
  if (!request || request.keepsStopText) return text;
  return request.stop.reduce((kept, stop) => kept.split(stop, 1)[0] ?? "", text);
}

function detect(
  text: string,
  { output, model, request, tools, formats }: Exchange,
  chosen?: ParserChoice,
): ParserChoice {
  const hints = { model: model || request?.model, formats, start: chosen?.start };
  let { choice } = detectFormats(text, hints);
  // Reasoning that the prompt opened and the limit cut has no marker of its own.
  if (!choice.reasoning && output.choices[0]?.reasoning)
    choice = detectFormats(text, { ...hints, start: hints.start ?? "think_start" }).choice;
  // Where no tools were offered, markup is the client's to read.
  return request && tools.length === 0 ? { ...choice, tool: undefined } : choice;
}
