import { asArray, asInteger, asObject, isObject, type JsonObject } from "../../json/values";
import type { Token } from "../deltas";

const NO_TOKENS: readonly Token[] = [];

/** The tokens that a choice or a Responses part vouches for, by logprobs or by ids. */
export function readTokens(holder: JsonObject): readonly Token[] {
  // vLLM puts ids on the choice, FastDeploy in its delta or message.
  const ids =
    holder.token_ids ?? holder.completion_token_ids ?? asObject(holder.delta ?? holder.message).completion_token_ids;
  if (!holder.logprobs && !ids) return NO_TOKENS;
  const tokens = readLogprobs(holder.logprobs);
  const idList = asArray(ids);
  if (tokens.length === 0) return idList.map((id) => ({ id: asInteger(id) }));
  if (idList.length !== tokens.length) return tokens;
  return tokens.map((token, at) => ({ ...token, id: asInteger(idList[at]) }));
}

function readLogprobs(logprobs: unknown): readonly Token[] {
  if (!isObject(logprobs)) return asArray(logprobs).map(readEntry);
  // DeepSeek lists the tokens of the reasoning apart.
  const lists = [logprobs.reasoning_content ?? logprobs.reasoning, logprobs.content, logprobs.refusal].filter(
    Array.isArray,
  );
  if (lists.length > 0) return (lists.length > 1 ? lists.flat() : (lists[0] as unknown[])).map(readEntry);
  // Legacy completions keep parallel lists.
  return asArray(logprobs.tokens).map((token, at) =>
    readEntry({
      token,
      id: asArray(logprobs.token_ids)[at],
      logprob: asArray(logprobs.token_logprobs)[at],
      top_logprobs: asArray(logprobs.top_logprobs)[at],
    }),
  );
}

function readEntry(value: unknown): Token {
  const { token, id, logprob, bytes, top_logprobs } = asObject(value);
  const text = typeof token === "string" ? token : undefined;
  return {
    text,
    // vLLM's `return_tokens_as_token_ids` puts the id in place of the text.
    id: text?.startsWith("token_id:") ? asInteger(Number(text.slice("token_id:".length))) : asInteger(id),
    logprob: typeof logprob === "number" ? logprob : undefined,
    bytes: Array.isArray(bytes) ? bytes : undefined,
    top: top_logprobs,
  };
}

/** Likeliest first. */
export function alternativesOf({ top }: Token): Token[] {
  const entries = isObject(top) ? Object.entries(top).map(([token, logprob]) => ({ token, logprob })) : asArray(top);
  return entries.map(readEntry).sort((a, b) => (b.logprob ?? -Infinity) - (a.logprob ?? -Infinity));
}

export function tokensIn(payload: JsonObject, choice: number): Token[] {
  const choices = asArray(payload.choices).map(asObject);
  const own = choices.length > 1 ? choices.filter(({ index }, at) => (index ?? at) === choice) : choices;
  const parts = asArray(payload.output).flatMap((item) => asArray(asObject(item).content));
  return [payload, ...parts, ...own].map(asObject).flatMap(readTokens);
}
