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
