import { asNumber, asObject, copyOf, type JsonObject } from "../../json/values";
import type { Usage } from "../deltas";

export function readUsage(usage: JsonObject): Usage {
  const input = asObject(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const output = asObject(usage.completion_tokens_details ?? usage.output_tokens_details);
  return {
    sent: copyOf(usage),
    prompt: asNumber(usage.prompt_tokens ?? usage.input_tokens),
    completion: asNumber(usage.completion_tokens ?? usage.output_tokens),
    total: asNumber(usage.total_tokens),
    reasoning: asNumber(output.reasoning_tokens),
    cached: asNumber(input.cached_tokens),
    rejectedPrediction: asNumber(output.rejected_prediction_tokens),
  };
}
