import { readRequest } from "../../src/core/apis";

export const written = (body) => ({ request: readRequest(body), body: JSON.stringify(body) });

export const toolCall = (id, name, args) => ({
  id,
  type: "function",
  function: { name, arguments: JSON.stringify(args) },
});

export const WEATHER_TOOL = {
  type: "function",
  function: {
    name: "get_weather",
    description: "Get the forecast for a city.",
    parameters: {
      type: "object",
      properties: {
        city: { type: "string", description: "The name of the place." },
        days: { type: "integer", minimum: 1, maximum: 14 },
        unit: { type: "string", enum: ["celsius", "kelvin"] },
      },
      required: ["city"],
    },
  },
};

/** Two turns of an agent, the second with two calls. */
export const AGENT_REQUEST = {
  model: "scripted",
  tools: [WEATHER_TOOL],
  messages: [
    { role: "system", content: "You are a travel agent." },
    { role: "user", content: "Hello there" },
    { role: "assistant", content: "How can I help?", reasoning_content: "A greeting needs no tool." },
    { role: "user", content: 'Is it <b>warm</b> in Zürich & "Bern"?' },
    {
      role: "assistant",
      content: "",
      reasoning_content: "Two cities need two calls.",
      tool_calls: [
        toolCall("call00001", "get_weather", { city: "Zürich", days: 3 }),
        toolCall("call00002", "get_weather", { city: "Bern" }),
      ],
    },
    { role: "tool", tool_call_id: "call00001", content: '{"sky": "clear all day long", "degrees": 18}' },
    { role: "tool", tool_call_id: "call00002", content: "9" },
  ],
};

/** Each finding as `severity rule path`. */
export const brief = ({ findings }) =>
  findings.map(({ severity, rule, path }) => [severity, rule, path].filter(Boolean).join(" "));

/** A faithful ChatML rendering, for tests that have no real server. */
export function renderChatMl({ messages, tools = [] }) {
  const turn = (role, text) => `<|im_start|>${role}\n${text}<|im_end|>\n`;
  const turns = messages.map(({ role, content = "", reasoning_content: reasoning, tool_calls: calls = [] }) => {
    const written = calls.map(
      ({ function: call }) => `<tool_call>{"name": "${call.name}", "arguments": ${call.arguments}}</tool_call>`,
    );
    return turn(role, `${reasoning ? `<think>${reasoning}</think>` : ""}${content}${written.join("")}`);
  });
  const offered = tools.length > 0 ? turn("system", tools.map((tool) => JSON.stringify(tool)).join("\n")) : "";
  return `${offered}${turns.join("")}<|im_start|>assistant\n`;
}
