// Assembles a stream with the official SDK, from a file and with no network, and prints the length it arrived at.
//   node peer.mjs FILE [responses]
import { open } from "node:fs/promises";
import OpenAI from "openai-peer";

const PIECE_BYTES = 64 * 1024;
const [path, api] = process.argv.slice(2);

async function fileFetch() {
  const file = await open(path);
  const body = new ReadableStream({
    async pull(controller) {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(PIECE_BYTES), 0, PIECE_BYTES);
      if (bytesRead > 0) return controller.enqueue(buffer.subarray(0, bytesRead));
      await file.close();
      return controller.close();
    },
  });
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

const client = new OpenAI({ apiKey: "unused", baseURL: "http://bench.invalid/v1", fetch: fileFetch, maxRetries: 0 });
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
