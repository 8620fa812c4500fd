import type { ParseLog } from "./log";
import { createParser } from "./parser";
import type { ParsedPiece, ParserChoice, ParserContext, ParseWarning } from "./types";

export interface ParsedCall {
  name: string;
  arguments: string;
  /** Where the model wrote one, or the format has a convention. */
  id?: string;
}

export interface ParsedMessage {
  reasoning: string;
  content: string;
  toolCalls: ParsedCall[];
  warnings: ParseWarning[];
}

/** Parses a whole output, given as its pieces. */
export function parseMessage(
  texts: Iterable<string>,
  choice: ParserChoice,
  context: ParserContext = {},
  log?: ParseLog,
): ParsedMessage {
  const message: ParsedMessage = { reasoning: "", content: "", toolCalls: [], warnings: [] };
  const parser = createParser(choice, context, (piece) => add(message, piece), log);
  for (const text of texts) parser.push(text);
  parser.end();
  return message;
}

function add(message: ParsedMessage, piece: ParsedPiece): void {
  if (piece.kind === "warning") message.warnings.push(piece);
  else if (piece.kind === "call") message.toolCalls.push({ name: piece.name, arguments: "", id: piece.id });
  else if (piece.kind === "arguments") (message.toolCalls[piece.call] as ParsedCall).arguments += piece.text;
  else message[piece.kind] += piece.text;
}
