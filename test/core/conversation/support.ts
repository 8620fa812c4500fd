import { load } from "../../support/inspect";
import { chat, chunk, finish, openCall } from "../../support/streams";

/** Loads a `.llmtrace` of model-written exchanges, each a request's body and its answer's. */
export async function exchangesOf(...pairs) {
  const records = pairs.flatMap(([request, answer = saying("Done.")], at) =>
    [
      { type: "request", body: typeof request === "string" ? request : JSON.stringify(request) },
      { type: "read", time: 1, text: typeof answer === "string" ? answer : JSON.stringify(answer) },
      { type: "end", outcome: "complete" },
    ].map((record) => ({ exchange: at + 1, ...record })),
  );
  return (await load([{ llmtrace: 1 }, ...records].map((line) => JSON.stringify(line)).join("\n"))).exchanges;
}

export const saying = (content) => chat(chunk({ content }), finish("stop"));
export const calling = (calls, reasoning = "") =>
  chat(
    chunk({ reasoning_content: reasoning }),
    ...calls.map(({ id, function: { name, arguments: args } }, at) => openCall(name, at, id, args)),
    finish("tool_calls"),
  );
export const response = (id, ...output) => ({ id, object: "response", status: "completed", output });

export const asked = (...messages) => ({ stream: true, messages });
export const user = (content) => ({ role: "user", content });
export const assistant = (content, fields = {}) => ({ role: "assistant", content, ...fields });
export const toolCall = (id, args, name = "weather") => ({ id, type: "function", function: { name, arguments: args } });
export const result = ({ id }, content = "18") => ({ role: "tool", tool_call_id: id, content });
