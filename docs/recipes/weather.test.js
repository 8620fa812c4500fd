import { recordFetch } from "deltascope";
import OpenAI from "openai";
import { expect, test } from "vitest";

test("the model calls get_weather, and the stream is sound", async () => {
  const recorder = recordFetch();
  const client = new OpenAI({ fetch: recorder.fetch });
  const parameters = {
    type: "object",
    properties: { city: { type: "string" }, days: { type: "integer" } },
    required: ["city"],
  };

  const { choices } = await client.chat.completions
    .stream({
      model: "my-model",
      temperature: 0,
      messages: [{ role: "user", content: "What is the weather in Zürich?" }],
      tools: [{ type: "function", function: { name: "get_weather", parameters } }],
    })
    .finalChatCompletion();

  // This rejects with the findings if there is an error, which explains a failure better than the next line.
  await recorder.check();
  expect(choices[0].message.tool_calls[0].function.name).toBe("get_weather");
});
