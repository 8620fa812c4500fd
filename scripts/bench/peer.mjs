// Assembles a stream with the official SDK, from a file and with no network, and prints the length it arrived at.
//   node peer.mjs FILE [responses]
import OpenAI from "openai-peer";
import { fileFetch } from "./file-fetch.mjs";

const [path, api] = process.argv.slice(2);

const client = new OpenAI({
  apiKey: "unused",
  baseURL: "http://bench.invalid/v1",
  fetch: () => fileFetch(path),
  maxRetries: 0,
});
if (api === "responses") {
  const { output } = await client.responses.stream({ model: "bench-model", input: "Go." }).finalResponse();
  console.log(output[0].content[0].text.length);
} else {
  const tools = ["write_file", "insert_rows"].map((name) => ({ type: "function", function: { name } }));
  const stream = client.chat.completions.stream({
    model: "bench-model",
    messages: [{ role: "user", content: "Go." }],
    tools,
  });
  const { message } = (await stream.finalChatCompletion()).choices[0];
  console.log(
    [message.content ?? "", ...(message.tool_calls ?? []).map((call) => call.function.arguments)].join("").length,
  );
}
