import { asObject, copyOf, type JsonObject } from "../json/values";
import type { Usage } from "./deltas";

const count = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined);

export function readUsage(usage: JsonObject): Usage {
  const input = asObject(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const output = asObject(usage.completion_tokens_details ?? usage.output_tokens_details);
  return {
    sent: copyOf(usage),
    prompt: count(usage.prompt_tokens ?? usage.input_tokens),
    completion: count(usage.completion_tokens ?? usage.output_tokens),
    total: count(usage.total_tokens),
    reasoning: count(output.reasoning_tokens),
    cached: count(input.cached_tokens),
    rejectedPrediction: count(output.rejected_prediction_tokens),
  };
}
