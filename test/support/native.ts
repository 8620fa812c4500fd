/** Builders for model-written responses of Messages, Gemini and Ollama. */
import { cut } from "./cut";

export const textBlock = (text) => ({ type: "text", text });
export const thinkingBlock = (thinking, signature = "c2lnbmVk") => ({ type: "thinking", thinking, signature });
export const toolUse = (name, input, id = `toolu_${name}`) => ({ type: "tool_use", id, name, input });

export const messageOf = (content, stop_reason = "end_turn", output_tokens = 9) => ({
  id: "msg_1",
  type: "message",
  role: "assistant",
  model: "test-model",
  content,
  stop_reason,
  usage: { input_tokens: 3, cache_read_input_tokens: 7, output_tokens },
});

/** The events that stream a message, with its texts in pieces of the given sizes. */
export function eventsOf({ content, stop_reason, usage, ...message }, sizes = [4]) {
  const pieces = (text) => cut([...text], sizes).map((piece) => piece.join(""));
  const blocks = content.flatMap((block, index) => {
    const deltas = (type, member, text) => pieces(text).map((piece) => ({ type, [member]: piece }));
    const [empty, added] =
      block.type === "text"
        ? [{ text: "" }, deltas("text_delta", "text", block.text)]
        : block.type === "thinking"
          ? [
              { thinking: "", signature: "" },
              [
                ...deltas("thinking_delta", "thinking", block.thinking),
                { type: "signature_delta", signature: block.signature },
              ],
            ]
          : block.input
            ? [
                { input: {} },
                deltas("input_json_delta", "partial_json", JSON.stringify(block.input).replace(/^\{\}$/, "")),
              ]
            : [{}, []];
    return [
      { type: "content_block_start", index, content_block: { ...block, ...empty } },
      ...added.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
  });
  return [
    {
      type: "message_start",
      message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
    },
    ...blocks,
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: usage.output_tokens } },
    { type: "message_stop" },
  ];
}

export const messagesSse = (events) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");

export const geminiChunk = (parts, finishReason = undefined, fields = {}) => ({
  candidates: [{ content: { role: "model", parts }, finishReason, ...fields }],
  usageMetadata: { promptTokenCount: 5, candidatesTokenCount: 6, thoughtsTokenCount: 7, totalTokenCount: 18 },
  responseId: "r1",
});

export const ollamaChunk = (message, done_reason = undefined) => ({
  model: "test-model",
  created_at: "2026-01-01T00:00:00Z",
  message: { role: "assistant", content: "", ...message },
  done: done_reason !== undefined,
  done_reason,
});

export const jsonLines = (payloads) => payloads.map((payload) => `${JSON.stringify(payload)}\n`).join("");

/** A `.llmtrace` of exchanges, each `{ url, body, reads }`. */
export const traceOf = (...exchanges) =>
  jsonLines([
    { llmtrace: 1 },
    ...exchanges.flatMap(({ url, headers, body, reads, status = 200 }, at) =>
      [
        { type: "request", method: "POST", url, headers, body: typeof body === "string" ? body : JSON.stringify(body) },
        { type: "response", status, headers: [] },
        ...[reads].flat().map((read, time) => ({ type: "read", time, base64: Buffer.from(read).toString("base64") })),
        { type: "end", outcome: "complete" },
      ].map((record) => ({ exchange: at + 1, ...record })),
    ),
  ]);
