import { type Header, headerValue } from "../http";
import { asArray, asObject, asText, type JsonObject } from "../json/values";

interface Signs {
  host?: RegExp;
  /** A response header that only this server sends, and its value. */
  header?: readonly [name: string, value: RegExp];
  fingerprint?: RegExp;
  /** Members of a payload, or of its first choice, that only this server sends. */
  members?: readonly string[];
  /** The id of an API that is its own. */
  api?: string;
  /** The names of its own models. */
  model?: RegExp;
}

const SERVERS = {
  OpenAI: {
    host: /^api\.openai\.com$|\.openai\.azure\.com$/,
    header: ["openai-processing-ms", /./],
    model: /^(gpt-(?!oss)|o\d)/,
  },
  Anthropic: { host: /^api\.anthropic\.com$/, header: ["anthropic-organization-id", /./], model: /^claude-/ },
  Gemini: { host: /^(generativelanguage|[\w-]*aiplatform)\.googleapis\.com$/, api: "gemini", model: /^gemini-/ },
  Mistral: { host: /^api\.mistral\.ai$/, model: /^\w+stral-.*latest$|^mistral-.*latest$/ },
  DeepSeek: { host: /^api\.deepseek\.com$/, model: /^deepseek-(chat|reasoner|v4-(pro|flash))$/ },
  Groq: { host: /^api\.groq\.com$/ },
  Moonshot: { host: /^api\.(moonshot\.(ai|cn)|kimi\.com)$/, model: /^moonshot-/ },
  "llama.cpp": { header: ["server", /^llama\.cpp/], fingerprint: /^b\d+-[0-9a-f]+$/ },
  Ollama: { host: /^ollama\.com$/, fingerprint: /^fp_ollama$/, api: "ollama" },
  vLLM: { fingerprint: /^vllm-/, members: ["prompt_token_ids", "prompt_logprobs"] },
  SGLang: { members: ["matched_stop"] },
} as const satisfies Record<string, Signs>;

const OLLAMA_PORT = "11434";

export type Server = keyof typeof SERVERS;

/** What a trace shows of one exchange. Any of it may be missing. */
export interface ServerEvidence {
  url?: string;
  /** Those of the response. */
  headers?: readonly Header[];
  payloads?: readonly JsonObject[];
  api?: string;
  model?: string;
}

/** The server that answered, and what shows it. The model's name counts only where there is no address. */
export function identifyServer(
  evidence: ServerEvidence,
): { server: Server; sign: string; isSure: boolean } | undefined {
  const { url = "", headers = [], payloads = [], api, model = "" } = evidence;
  const address = URL.canParse(url) ? new URL(url) : undefined;
  const holders = payloads.flatMap((payload) => [payload, asObject(asArray(payload.choices)[0])]);
  // From the surest sign to the weakest. The last two are only conventions.
  const tests: ((signs: Signs, server: Server) => string | false | undefined)[] = [
    ({ host }) => address && host?.test(address.hostname) && `the host ${address.hostname}`,
    ({ header }) => header?.[1].test(headerValue(headers, header[0]) ?? "") && `the response header \`${header[0]}\``,
    ({ fingerprint }) =>
      payloads.some(({ system_fingerprint }) => fingerprint?.test(asText(system_fingerprint))) &&
      "the response's system_fingerprint",
    ({ members }) => {
      const member = members?.find((name) => holders.some((holder) => name in holder));
      return member && `the response's ${member}`;
    },
    (signs) => api !== undefined && signs.api === api && "the API",
    (_, server) => server === "Ollama" && address?.port === OLLAMA_PORT && `the port ${OLLAMA_PORT}`,
    (signs) => !address && signs.model?.test(model) && "the model's name",
  ];
  for (const [rank, test] of tests.entries()) {
    for (const [server, signs] of Object.entries(SERVERS) as [Server, Signs][]) {
      const sign = test(signs, server);
      if (sign) return { server, sign, isSure: rank < tests.length - 2 };
    }
  }
  return undefined;
}
