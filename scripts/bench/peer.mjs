// Assembles a stream with the official SDK, from a file and with no network, and prints the length it arrived at.
//   node peer.mjs FILE REQUEST
import { readFileSync } from "node:fs";
import OpenAI from "openai-peer";
import { fileFetch } from "./file-fetch.mjs";

const [path, requestPath] = process.argv.slice(2);
const request = JSON.parse(readFileSync(requestPath, "utf8"));

const client = new OpenAI({
  apiKey: "unused",
  baseURL: "http://bench.invalid/v1",
  fetch: () => fileFetch(path),
  maxRetries: 0,
});
if (request.input) {
  const { output } = await client.responses.stream(request).finalResponse();
  console.log(output[0].content[0].text.length);
} else {
  const { message } = (await client.chat.completions.stream(request).finalChatCompletion()).choices[0];
  console.log(
    [message.content ?? "", ...(message.tool_calls ?? []).map((call) => call.function.arguments)].join("").length,
  );
}
