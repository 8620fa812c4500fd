/** The least limit that OpenAI's Responses API takes. */
export const SHORT_LIMIT = 16;

export const GREETING = "Say hello in one short sentence.";
/** No word of the answer ends a sentence, so a cut one cannot pass for whole. */
export const COUNTING = "Count from 1 to 200, with only spaces between the numbers.";
export const TWO_CITIES = "What is the weather in Zürich and in Tokyo? Look up both at once.";

export const WEATHER = {
  name: "get_weather",
  description: "Get the weather forecast for one city.",
  parameters: {
    type: "object",
    properties: { city: { type: "string" }, days: { type: "integer" } },
    required: ["city"],
  },
};
