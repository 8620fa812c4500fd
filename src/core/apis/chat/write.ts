import { DONE } from "../members";
import { encodeSse } from "../openai/common";

/** A piece of output, as a parser gives it. */
export type OutputPiece =
  | { kind: "reasoning" | "content"; text: string }
  | { kind: "call"; call: number; id: string; name: string }
  | { kind: "arguments"; call: number; text: string };

/** Writes the stream that a correct server would send. Its id and time are fixed, so the same pieces give the same bytes. */
export class ChatStreamWriter {
  private hasCalls = false;

  constructor(private readonly model: string) {}

  start(): string {
    return this.event({ role: "assistant", content: "" });
  }

  write(piece: OutputPiece): string {
    if (piece.kind === "arguments")
      return this.event({ tool_calls: [{ index: piece.call, function: { arguments: piece.text } }] });
    if (piece.kind !== "call")
      return this.event({ [piece.kind === "content" ? "content" : "reasoning_content"]: piece.text });
    this.hasCalls = true;
    const { call: index, id, name } = piece;
    return this.event({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] });
  }

  end(isTruncated: boolean, hasCalls = this.hasCalls): string[] {
    return [this.event({}, isTruncated ? "length" : hasCalls ? "tool_calls" : "stop"), encodeSse(DONE, "")];
  }

  event(delta: object, finishReason: string | null = null): string {
    const choices = [{ index: 0, delta, finish_reason: finishReason }];
    const chunk = {
      id: "chatcmpl-deltascope",
      object: "chat.completion.chunk",
      created: 0,
      model: this.model,
      choices,
    };
    return encodeSse(JSON.stringify(chunk), "");
  }
}
