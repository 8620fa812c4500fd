/** Builders for model-written streams. */

export const sse = (...payloads) =>
  payloads.map((payload) => `data: ${typeof payload === "string" ? payload : JSON.stringify(payload)}\n\n`).join("");

export const chunk = (delta, choice = {}, envelope = {}) => ({
  id: "chatcmpl-1",
  object: "chat.completion.chunk",
  model: "test-model",
  choices: [{ index: 0, delta, finish_reason: null, ...choice }],
  ...envelope,
});

export const role = (index = 0) => chunk({ role: "assistant" }, { index });
export const text = (content, index = 0) => chunk({ content }, { index });
export const finish = (reason, index = 0) => chunk({}, { index, finish_reason: reason });
export const usage = (prompt, completion) =>
  chunk(
    {},
    {},
    { choices: [], usage: { prompt_tokens: prompt, completion_tokens: completion, total_tokens: prompt + completion } },
  );

export const openCall = (name, index = 0, id = `call_${index}`, args = "") =>
  chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: args } }] });
export const args = (fragment, index = 0) => chunk({ tool_calls: [{ index, function: { arguments: fragment } }] });

/** A whole chat stream around some chunks. */
export const chat = (...chunks) => sse(role(), ...chunks, "[DONE]");

export const chatRequest = (fields = {}) => ({
  model: "test-model",
  stream: true,
  messages: [{ role: "user", content: "Hello" }],
  ...fields,
});
export const tool = (name, parameters = { type: "object" }, fields = {}) => ({
  type: "function",
  function: { name, parameters, ...fields },
});

/** A Responses stream of one message. `echo` goes into the response object, as a server repeats the request's settings. */
export function responsesStream(pieces, echo = {}) {
  const part = { type: "output_text", text: pieces.join(""), annotations: [] };
  const item = { id: "msg_1", type: "message", role: "assistant", status: "completed", content: [part] };
  const at = { item_id: "msg_1", output_index: 0, content_index: 0 };
  const response = { id: "resp_1", object: "response", model: "test-model", error: null, ...echo };
  return [
    ["created", { response: { ...response, status: "in_progress", output: [] } }],
    ["output_item.added", { output_index: 0, item: { ...item, status: "in_progress", content: [] } }],
    ["content_part.added", { ...at, part: { ...part, text: "" } }],
    ...pieces.map((delta) => ["output_text.delta", { ...at, delta }]),
    ["output_text.done", { ...at, text: part.text }],
    ["content_part.done", { ...at, part }],
    ["output_item.done", { output_index: 0, item }],
    ["completed", { response: { ...response, status: "completed", output: [item] } }],
  ]
    .map(
      ([name, fields], sequence_number) =>
        `event: response.${name}\n${sse({ type: `response.${name}`, sequence_number, ...fields })}`,
    )
    .join("");
}
