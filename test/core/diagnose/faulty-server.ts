import { eventsOf, messageOf, messagesSse, textBlock, toolUse } from "../../support/native";
import { sse } from "../../support/streams";
import { call, chatAnswer } from "./support";

/** A model-written server that gets each request of the probe wrong, in the way that its check looks for. */
export function faultyAnswer(body, path) {
  if (path.endsWith("/responses")) return responsesAnswer(body);
  if (path.endsWith("/messages")) return messagesAnswer(body);
  if (!path.endsWith("/chat/completions")) return completionsAnswer(body);
  if (!Array.isArray(body.messages)) return [500, "Internal Server Error"];
  return chatAnswer(body, ...(body.tools ? toolsFault(body) : textFault(body)));
}

function textFault({ messages: [{ content: prompt }], max_tokens, n, stop, logprobs }) {
  if (max_tokens === undefined) return [{ content: "Hello." }, { finish: null }];
  if (prompt.startsWith("Count")) return [{ content: "1 2 3" }, { finish: n ? "length" : "stop", tokens: max_tokens }];
  if (prompt.includes("17 times")) return [{ content: "<think>Easy.</think>391." }];
  if (prompt.startsWith("Repeat")) return [{ content: stop ? "It is 18°C in Zürich today." : "It is 18\ufffdC." }];
  return [{ content: "Hello." }, { tokens: logprobs ? 2 : null }];
}

function toolsFault({ messages, max_tokens, tool_choice, parallel_tool_calls }) {
  const weather = (city, index = 0) => call("get_weather", JSON.stringify({ city }), index);
  const calling = (...tool_calls) => [{ tool_calls }, { finish: "tool_calls" }];
  if (messages.length > 1) return [{ content: "It is 18 degrees.<|im_end|>" }];
  if (tool_choice === "none") return calling(weather("Bern"));
  if (tool_choice === "required") return [{ content: "Hello." }];
  if (tool_choice?.function) return calling(call("get_time", '{"city":"Bern"}'));
  if (parallel_tool_calls !== undefined) return calling(weather("Bern"), weather("Tokyo", parallel_tool_calls ? 0 : 1));
  if (max_tokens > 100) return [{ tool_calls: [weather("Bern")] }, { tokens: 40 }];
  return [{ tool_calls: [call("get_weather", '{"city":"Be')] }, { finish: "tool_calls", tokens: max_tokens }];
}

function completionsAnswer({ stream, max_tokens }) {
  const answer = {
    object: "text_completion",
    choices: [{ index: 0, text: " 5 6 7", finish_reason: stream ? "stop" : "length" }],
    usage: { prompt_tokens: 5, completion_tokens: max_tokens, total_tokens: 5 + max_tokens },
  };
  return stream ? sse(answer, "[DONE]") : answer;
}

function responsesAnswer({ input, stream, tools, max_output_tokens }) {
  const isTruncated = input.startsWith("Count");
  const leaked = '<tool_call>{"name": "get_weather", "arguments": {"city": "Bern"}}</tool_call>';
  const text = isTruncated ? "1 2 3" : tools ? leaked : stream ? "Hello." : "Hello.<|im_end|>";
  const response = {
    object: "response",
    status: "completed",
    output: [{ type: "message", role: "assistant", content: [{ type: "output_text", text }] }],
    usage: { input_tokens: 5, output_tokens: isTruncated ? max_output_tokens : 8 },
  };
  return stream
    ? sse({ type: "response.created", response: { output: [] } }, { type: "response.completed", response })
    : response;
}

function messagesAnswer({ stream, tools, stop_sequences, max_tokens, messages: [{ content: prompt }] }) {
  const block = tools
    ? toolUse("get_weather", { city: "Bern" })
    : textBlock(stop_sequences ? "It is 18°C in Zürich " : "1 2 3");
  const isCounting = prompt.startsWith("Count");
  const reason = tools || stop_sequences || isCounting ? "end_turn" : "eos";
  const message = messageOf([block], tools && !stream ? "tool_use" : reason, isCounting ? max_tokens : 5);
  return stream ? messagesSse(eventsOf(message)) : message;
}
