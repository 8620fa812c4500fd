import OpenAI from "openai";
import { asArray, asObject, asText } from "../../json/values";
import type { Message } from "../message";
import { BASE_URL, type Client, type Feed, type Result } from "./types";

/** The request goes along, as the library parses answers by it: strict tools, JSON formats. */
export const openaiClient: Client = (feed, fetch) => {
  const client = new OpenAI({ baseURL: BASE_URL, apiKey: "none", fetch, maxRetries: 0, logLevel: "off" });
  return { chat, completions, responses }[feed.api](client, feed);
};

async function chat({ chat: { completions } }: OpenAI, { stream, request }: Feed): Promise<Result> {
  const body = { model: "", messages: [], ...request };
  const { choices } = await (stream
    ? completions.stream(body).finalChatCompletion()
    : completions.create({ ...body, stream: false }));
  const choice = asObject(asArray(choices)[0]);
  const { content, refusal, reasoning_content, reasoning, tool_calls, function_call } = asObject(choice.message);
  const calls = asArray(tool_calls).flatMap((call) => [asObject(call).function ?? asObject(call).custom]);
  const message = {
    reasoning: textOf(reasoning_content || reasoning),
    content: textOf(content || refusal),
    toolCalls: (asObject(function_call).name ? [function_call] : calls).map(callOf),
  };
  return { message, finishReason: textOf(choice.finish_reason) };
}

/** The library has no accumulator for this API, so the pieces are joined as its examples do. */
async function completions(client: OpenAI, { stream }: Feed): Promise<Result> {
  const body = { model: "", prompt: "" };
  const chunks = stream
    ? await client.completions.create({ ...body, stream })
    : [await client.completions.create(body)];
  let content = "";
  let finishReason = "";
  for await (const { choices } of chunks) {
    const choice = choices.find(({ index }) => !index);
    content += choice?.text ?? "";
    finishReason = choice?.finish_reason ?? finishReason;
  }
  return { message: { reasoning: "", content, toolCalls: [] }, finishReason };
}

async function responses({ responses }: OpenAI, { stream, request }: Feed): Promise<Result> {
  const { output, status } = await (stream
    ? responses.stream({ ...request, stream }).finalResponse()
    : responses.create({ ...request, stream }));
  const items = (...types: string[]): unknown[] =>
    asArray(output).filter((item) => types.includes(asText(asObject(item).type)));
  const joined = (type: string, member: string): string =>
    items(type)
      .flatMap((item) => asArray(asObject(item)[member]))
      .map((part) => textOf(asObject(part).text ?? asObject(part).refusal))
      .join("");
  const message = {
    reasoning: joined("reasoning", "content") || joined("reasoning", "summary"),
    content: joined("message", "content"),
    toolCalls: items("function_call", "custom_tool_call").map(callOf),
  };
  return { message, finishReason: status };
}

function callOf(call: unknown): Message["toolCalls"][number] {
  const { name, arguments: value, input } = asObject(call);
  return { name: textOf(name), arguments: textOf(value ?? input) };
}

/** The library checks no types, so this is what code that trusts them gets. */
function textOf(value: unknown): string {
  return String(value ?? "");
}
