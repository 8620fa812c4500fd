import { callId, SERVER_ID } from "./ids";
import { createParser } from "./parser";
import type { ParsedPiece, ParserChoice, ParserContext, ParseWarning } from "./types";

/**
 * The chat-completions stream that a correct server would send for these pieces of raw text, one event at a time.
 * Its id and time are fixed, so that the same text gives the same fixture.
 */
export function* streamAsSse(
  texts: Iterable<string>,
  choice: ParserChoice,
  context: ParserContext = {},
  model = "deltascope",
): Generator<string> {
  const event = (delta: object, finishReason: string | null = null): string => {
    const choices = [{ index: 0, delta, finish_reason: finishReason }];
    const chunk = { id: "chatcmpl-deltascope", object: "chat.completion.chunk", created: 0, model, choices };
    return `data: ${JSON.stringify(chunk)}\n\n`;
  };
  const ready = [event({ role: "assistant", content: "" })];
  let finishReason = "stop";
  const parser = createParser(choice, context, (piece) => {
    if (piece.kind === "call") finishReason = "tool_calls";
    if (piece.kind !== "warning") ready.push(event(deltaOf(piece, context)));
    else if (piece.cutOff) finishReason = "length";
  });
  for (const text of texts) {
    parser.push(text);
    yield* ready.splice(0);
  }
  parser.end();
  yield* [...ready, event({}, finishReason), "data: [DONE]\n\n"];
}

function deltaOf(piece: Exclude<ParsedPiece, ParseWarning>, { historyCallCount = 0 }: ParserContext): object {
  switch (piece.kind) {
    case "reasoning":
      return { reasoning_content: piece.text };
    case "content":
      return { content: piece.text };
    case "arguments":
      return { tool_calls: [{ index: piece.call, function: { arguments: piece.text } }] };
    case "call": {
      const { call: index, name, id = callId(SERVER_ID, { name, index, historyCallCount }) } = piece;
      return { tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] };
    }
  }
}
