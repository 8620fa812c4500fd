import { withMembers } from "../../json/format";
import { asObject, asText, parseJson } from "../../json/values";
import type { RawAccess } from "../adapter";
import { readTokens } from "../openai/tokens";
import { choicesIn } from "./request";

/** What the rendered prompt stands in for, or a completions route would misread. */
const CHAT_MEMBERS = /^(messages|tools|tool_choice|parallel_tool_calls|stream\w*|(top_)?logprobs|max_\w*tokens|n)$/;

export const chatRawAccess: RawAccess = {
  read(payloads, choice) {
    const pieces = choicesIn(payloads, choice);
    // llama.cpp adds `__verbose`, and FastDeploy `completion_tokens`.
    const { content, prompt } = asObject(payloads.findLast((payload) => payload.__verbose)?.__verbose);
    return {
      verbose: asText(content) ? { text: asText(content), prompt: asText(prompt) } : undefined,
      text: pieces.map(({ delta, message }) => asText(asObject(delta ?? message).completion_tokens)).join(""),
      tokens: pieces.flatMap(readTokens),
    };
  },
  asksIds: { return_token_ids: true },
  asksLogprobs: { logprobs: true },
  withOneChoice: (body) => withMembers(body, "n" in asObject(parseJson(body)) ? { n: 1 } : {}),
  renderRequest: (request) => ({ ...request, logprobs: false, top_logprobs: null }),
  generateRequest(request, prompt, limit = -1) {
    const sampling = Object.fromEntries(Object.entries(request).filter(([name]) => !CHAT_MEMBERS.test(name)));
    // Logprobs bring the ids of special tokens, which the text leaves out.
    return JSON.stringify({ ...sampling, prompt, max_tokens: limit, logprobs: 1, temperature: 0 });
  },
};
