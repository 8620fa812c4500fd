import { brotliCompressSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, it } from "vitest";
import { findingsOf } from "../../../src/core/rules/findings";
import { cut } from "../../support/cut";
import {
  args,
  chat,
  chatRequest,
  chunk,
  finish,
  openCall,
  responsesStream,
  role,
  text,
  tool,
} from "../../support/streams";
import { storeAsZstd } from "../../support/zstd";
import { storedBytes, storedText } from "../net/support";
import { CHAT_URL, captureLive, outputsOf, replayedText, viewsOf } from "./support";

const secrets = fc
  .stringMatching(/^[a-z]{2}[A-Za-z0-9]{9}[0-9][A-Za-z0-9/+_-]{10,30}$/)
  .filter((secret) => new Set(secret).size > 10);
const mcp = (fields) => ({ tools: [{ type: "mcp", server_label: "docs", ...fields }] });

/** Where a request may carry a secret. */
const CARRIERS = [
  (secret) => ({ headers: [["Authorization", `Bearer ${secret}`]] }),
  (secret) => ({ headers: [["Authorization", `Basic ${btoa(`me:${secret}`)}`]] }),
  (secret) => ({ headers: [["x-goog-api-key", secret]] }),
  (secret) => ({ headers: [["Cookie", `theme=dark; sid=${secret}`]] }),
  (secret) => ({ headers: [["x-portkey-config", JSON.stringify({ provider: "openai", api_key: secret })]] }),
  (secret) => ({ url: `${CHAT_URL}?subscription-key=${encodeURIComponent(secret)}` }),
  (secret) => ({ url: CHAT_URL.replace("//", `//me:${encodeURIComponent(secret)}@`) }),
  (secret) => ({ settings: { client_secret: secret } }),
  (secret) => ({ settings: { aws_session_token: secret } }),
  (secret) => ({ settings: { extra_headers: { "X-Door": secret } } }),
  (secret) => ({ settings: { vertex_credentials: JSON.stringify({ private_key: secret }) } }),
  (secret) => ({ settings: { data_sources: [{ parameters: { authentication: { type: "api_key", key: secret } } }] } }),
  (secret) => ({ settings: mcp({ authorization: secret }) }),
  (secret) => ({ settings: mcp({ headers: { CONTEXT_API_KEY: secret } }) }),
  (secret) => ({ settings: mcp({ server_url: `https://mcp.invalid/?apiKey=${encodeURIComponent(secret)}` }) }),
];

const scored = (token) => ({ token, logprob: -0.1, bytes: [...Buffer.from(token)] });
const withLogprobs = (token) => ({
  logprobs: { content: [{ ...scored(token), top_logprobs: [scored(token), scored("x")] }] },
});
const write = tool("write", { type: "object", properties: { text: { type: "string", pattern: "^[^[]*$" } } });

/** How a response may hold a text, cut into deltas by `split`. */
const RESPONSES = [
  (said, split) => ({ response: chat(...split(said).map((piece) => text(piece)), finish("stop")) }),
  (said, split) => ({
    response: chat(...split(said).map((piece) => text(piece)), finish("stop")).replaceAll("\n", "\r\n"),
  }),
  (said, split) => ({
    asks: { tools: [write] },
    response: chat(
      openCall("write"),
      ...split(JSON.stringify({ text: said })).map((piece) => args(piece)),
      finish("tool_calls"),
    ),
  }),
  (said, split) => ({
    asks: { n: 2 },
    response: chat(
      role(1),
      ...split(said).flatMap((piece) => [text(piece), text(piece, 1)]),
      finish("stop"),
      finish("stop", 1),
    ),
  }),
  (said, split) => ({
    asks: { logprobs: true },
    response: chat(...split(said).map((piece) => chunk({ content: piece }, withLogprobs(piece))), finish("stop")),
  }),
  (said, split) => ({ response: responsesStream(split(said)) }),
  (said, split) => {
    const logprobs = { content: split(said).map(scored) };
    const choice = { index: 0, message: { role: "assistant", content: said }, logprobs, finish_reason: "stop" };
    return {
      asks: { stream: false },
      response: JSON.stringify({ id: "c", object: "chat.completion", choices: [choice] }, null, 2),
    };
  },
];
const ERRORS = [
  (said) => ({ status: 401, response: JSON.stringify({ error: { message: said } }) }),
  (said) => ({ status: 502, response: `<html><title>Bad gateway</title>\n<p>${said}</p></html>` }),
  (said) => ({ response: chat(text("Hi"), { error: { message: said } }) }),
  (said) => ({ response: `: ${said}\n\n${chat(text("Hi."), finish("stop"))}` }),
];
const CODINGS = [undefined, ["gzip", gzipSync], ["br", brotliCompressSync], ["zstd", storeAsZstd]];

function trafficOf({ settings, ...carrier }, { asks, response, ...rest }, coding) {
  const compressed = coding && { responseHeaders: [["Content-Encoding", coding[0]]], response: coding[1](response) };
  return {
    ...carrier,
    body: chatRequest({ ...settings, ...asks, tools: [...(settings?.tools ?? []), ...(asks?.tools ?? [])] }),
    response,
    ...rest,
    ...compressed,
  };
}

const deltaSizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1, maxLength: 5 });
const readSizes = fc.array(fc.integer({ min: 20, max: 400 }), { minLength: 1, maxLength: 5 });
const rulesIn = (exchange) => findingsOf(exchange).map(({ rule }) => rule.id);
const outputIn = ({ output }) => output.choices.map(({ content, calls }) => `${content?.text ?? calls[0]?.args.text}`);
/** What a reader gets by joining the values of one member. */
const joined = (content, member) =>
  [...content.matchAll(new RegExp(`"${member}": ?"([^"]*)"`, "g"))].map(([, value]) => value).join("");

it("shows a planted secret in no output, changes nothing else, and causes no finding", async () => {
  const ways = [fc.constantFrom(...CARRIERS), fc.constantFrom(...RESPONSES, ...ERRORS), fc.constantFrom(...CODINGS)];
  await fc.assert(
    fc.asyncProperty(secrets, ...ways, deltaSizes, readSizes, async (secret, carry, respond, coding, deltas, reads) => {
      const answer = respond(`Use ${secret} or ${secret}, thanks.`, (said) => cut(said, deltas));
      const { file, snapshots, exchanges } = await viewsOf(trafficOf(carry(secret), answer, coding), reads);
      const { exchange: unredacted } = await captureLive(trafficOf({ settings: carry("").settings }, answer));
      // Half a zstd block cannot be read, so it is stored until its rest shows what it holds.
      for (const stored of coding?.[0] === "zstd" ? [file] : [...snapshots, file]) {
        const reads = storedText(stored);
        expect(
          [stored, ...["content", "arguments", "delta", "token"].map((name) => joined(reads, name))].join(),
        ).not.toContain(secret.slice(0, 16));
      }
      for (const exchange of exchanges) {
        const shown = await outputsOf(exchange);
        expect(shown + joined(shown, "token")).not.toContain(secret.slice(4, 16));
        expect(outputIn(exchange)).toEqual(
          outputIn(unredacted).map((output) => output.replaceAll(secret, "[redacted]")),
        );
        expect(rulesIn(exchange)).toEqual(rulesIn(unredacted).filter((rule) => rule !== "args/schema"));
      }
    }),
    { numRuns: 400 },
  );
});

const INNOCENT = [
  "token = base64.b64encode(x)",
  "headers = {Authorization: auth, Accept: json}",
  "Send Authorization: Bearer YOUR_TOKEN.",
  'OpenAI(api_key="sk-no-key-required")',
  "model 'qwen3:latest' not found; max_tokens is too large",
  "Unexpected token 128009123 in hf_hub_download_with_retries",
  "see https://docs.invalid/keys?page=2&sort=name",
  "sk-",
  "ses_4f1c2b7a9ffeAbCdEf012345",
];

it("changes nothing where no secret is planted", async () => {
  const harmless = {
    headers: [
      ["x-session-affinity", "ses_4f1c2b7a9ffeAbCdEf012345"],
      ["x-portkey-provider", "openai"],
      ["Idempotency-Key", "8e03978e-40d5-43e8"],
    ],
    settings: {
      prompt_cache_key: "ses_4f1c2b7a9ffeAbCdEf012345",
      chat_template_kwargs: { eos_token: "<|end_of_sentence|>" },
      response_format: {
        type: "text",
        schema: { properties: { password: { default: "changeme123", description: "A secret" } } },
      },
    },
  };
  const keys = fc.constantFrom("test", "token", "null", "EMPTY", "sk-no-key-required", "sk-live-0123456789abcdefgh");
  const words = fc.array(fc.constantFrom(...INNOCENT), { minLength: 1, maxLength: 4 }).map((all) => all.join(" "));
  const ways = [fc.constantFrom(...RESPONSES, ...ERRORS), fc.constantFrom(...CODINGS)];
  await fc.assert(
    fc.asyncProperty(words, keys, ...ways, deltaSizes, readSizes, async (said, key, respond, coding, deltas, reads) => {
      const answer = respond(said, (whole) => cut(whole, deltas));
      const traffic = trafficOf({ ...harmless, headers: [...harmless.headers, ["api-key", key]] }, answer, coding);
      const { exchanges } = await viewsOf(traffic, reads);
      for (const { sent } of exchanges) {
        expect(sent.body).toBe(JSON.stringify(traffic.body));
        expect(sent.headers).toEqual([...harmless.headers, ["api-key", "[redacted]"]]);
      }
      for (const exchange of exchanges.slice(0, 2))
        expect(await storedBytes(exchange)).toEqual(Buffer.from(traffic.response));
      expect(await replayedText(exchanges[2])).toBe(answer.response);
    }),
  );
});
