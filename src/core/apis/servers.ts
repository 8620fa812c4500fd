import { getHeaderValue, type Header } from "../http";
import { asArray, asObject, asText, type JsonObject, parseJson } from "../json/values";
import { memoizeLatest } from "../util/memo";

interface Signs {
  host?: RegExp;
  /** A response header that only this server sends, and its value. */
  header?: readonly [name: string, value: RegExp];
  fingerprint?: RegExp;
  /** Members of a payload, or of its first choice, that only this server sends. */
  members?: readonly string[];
  /** The id of an API that is its own. */
  api?: string;
  port?: string;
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
  Ollama: { host: /^ollama\.com$/, fingerprint: /^fp_ollama$/, api: "ollama", port: "11434" },
  vLLM: { fingerprint: /^vllm-/, members: ["prompt_token_ids", "prompt_logprobs"] },
  SGLang: { members: ["matched_stop"] },
} as const satisfies Record<string, Signs>;

export type Server = keyof typeof SERVERS;

/** What a trace shows of one exchange. Any of it may be missing. */
export interface ServerEvidence {
  url?: string;
  /** Those of the response. */
  headers?: readonly Header[];
  /** The data of some of its events. */
  data?: readonly string[];
  api?: string;
  model?: string;
}

interface Sighting extends Required<Pick<ServerEvidence, "headers" | "model">>, Pick<ServerEvidence, "api"> {
  address: URL | undefined;
  payloads: readonly JsonObject[];
}

export interface Identification {
  server: Server;
  /** What shows it, in words. */
  sign: string;
  isSure: boolean;
}

/** Makes a search among the servers that have one kind of sign. */
function defineSearch<Kind extends keyof Signs>(
  kind: Kind,
  describe: (sign: NonNullable<Signs[Kind]>, seen: Sighting) => string | false | undefined,
): (seen: Sighting) => Identification | undefined {
  const servers = (Object.entries(SERVERS) as [Server, Signs][]).filter(([, signs]) => signs[kind]);
  return (seen) => {
    for (const [server, signs] of servers) {
      const sign = describe(signs[kind] as NonNullable<Signs[Kind]>, seen);
      // A port and a model's name are only conventions.
      if (sign) return { server, sign, isSure: kind !== "port" && kind !== "model" };
    }
    return undefined;
  };
}

/** From the surest sign to the weakest. */
const SEARCHES = [
  defineSearch("host", (host, { address }) => address && host.test(address.hostname) && `the host ${address.hostname}`),
  defineSearch(
    "header",
    ([name, value], { headers }) =>
      value.test(getHeaderValue(headers, name) ?? "") && `the response header \`${name}\``,
  ),
  defineSearch(
    "fingerprint",
    (fingerprint, { payloads }) =>
      payloads.some((payload) => fingerprint.test(asText(payload.system_fingerprint))) &&
      "the response's system_fingerprint",
  ),
  defineSearch("members", (members, { payloads }) => {
    const has = (name: string): boolean =>
      payloads.some((payload) => name in payload || name in asObject(asArray(payload.choices)[0]));
    const member = members.find(has);
    return member && `the response's ${member}`;
  }),
  defineSearch("api", (own, { api }) => own === api && "the API"),
  defineSearch("port", (port, { address }) => address?.port === port && `the port ${port}`),
  defineSearch("model", (own, { address, model }) => !address && own.test(model) && "the model's name"),
];

const OWN_MEMBERS = Object.values<Signs>(SERVERS).flatMap(({ members = [] }) => members);
/** Spares parsing the events that show no server. */
const MAY_HOLD_SIGN = new RegExp(`"system_fingerprint"\\s*:\\s*"|"(?:${OWN_MEMBERS.join("|")})"`);

const parseAddress = memoizeLatest((url) => (URL.canParse(url) ? new URL(url) : undefined));

/** The server that answered, and what shows it. The model's name counts only where there is no address. */
export function identifyServer(evidence: ServerEvidence): Identification | undefined {
  const { url = "", headers = [], data = [], api, model = "" } = evidence;
  const payloads = data.filter((text) => MAY_HOLD_SIGN.test(text)).map((text) => asObject(parseJson(text)));
  const seen = { address: parseAddress(url), headers, payloads, api, model };
  for (const search of SEARCHES) {
    const found = search(seen);
    if (found) return found;
  }
  return undefined;
}
