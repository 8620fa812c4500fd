const object = (properties) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

const TOOLS = {
  write_file: object({ path: { type: "string", minLength: 1 }, content: { type: "string" } }),
  insert_rows: object({
    rows: {
      type: "array",
      items: object({
        id: { type: "integer", minimum: 0 },
        name: { type: "string", maxLength: 200 },
        ok: { type: "boolean" },
      }),
    },
  }),
};

/** The request that a shape of stream of make-trace.mjs is the response to. Its tools have the schemas of the calls. */
export function requestFor(shape) {
  const tools = Object.entries(TOOLS).map(([name, parameters]) => ({ name, parameters }));
  const common = { model: "bench-model", stream: true };
  const messages = [{ role: "user", content: "Go." }];
  if (shape === "responses")
    return { ...common, input: "Go.", tools: tools.map((tool) => ({ type: "function", ...tool })) };
  if (shape === "messages")
    return {
      ...common,
      messages,
      max_tokens: 2_000_000,
      tools: tools.map(({ name, parameters }) => ({ name, input_schema: parameters })),
    };
  return {
    ...common,
    messages,
    tools: tools.map((tool) => ({ type: "function", function: tool })),
    ...(shape === "interleaved" && { n: 3 }),
    ...(shape === "logprobs" && { logprobs: true, top_logprobs: 5 }),
  };
}
