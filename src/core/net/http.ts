import type { Agent, ClientRequest, IncomingMessage, RequestOptions } from "node:http";
import { buffer } from "node:stream/consumers";
import { parseJson } from "../json/values";
import { decodedBody } from "../trace/decoder";
import { headerValue } from "../trace/headers";
import type { Header } from "../trace/types";
import { messageOf, UserError } from "../util/errors";
import { type Endpoint, endpointUrl } from "./endpoint";

/** A reset that takes longer is the server's answer to the request, not a connection that was closed already. */
const STALE_WITHIN_MS = 2000;

/** Resolves once the head has come. `upload` writes the body, and may be asked to do so a second time. */
export type Requester = (
  options: Pick<RequestOptions, "method" | "path" | "signal">,
  headers: readonly Header[],
  upload: (request: ClientRequest) => void,
) => Promise<IncomingMessage>;

let agentFor: ((url: URL) => Promise<Agent | undefined>) | undefined;

/** For the command line. The editor applies its own proxy and certificate settings to `node:http`. */
export function routeThrough(agents: typeof agentFor): void {
  agentFor = agents;
}

/** Opens requests to the origin of `url`, and no other: redirects are not followed. */
export async function requesterFor(url: URL): Promise<Requester> {
  const { default: client } = await (url.protocol === "https:" ? import("node:https") : import("node:http"));
  const proxy = await agentFor?.(url);
  return (options, headers, upload) =>
    new Promise((resolve, reject) => {
      let retryUntil = performance.now() + STALE_WITHIN_MS;
      const attempt = (agent: RequestOptions["agent"]): void => {
        const request = client.request(url, { ...options, agent, headers: byName(headers) }, (response) => {
          retryUntil = 0;
          resolve(response);
        });
        request.on("error", (error: NodeJS.ErrnoException) => {
          // llama.cpp promises to keep a connection alive, and closes it after each stream.
          const wasStale = request.reusedSocket && (error.code === "ECONNRESET" || error.code === "EPIPE");
          if (wasStale && performance.now() < retryUntil) attempt(proxy ?? false);
          else reject(error);
        });
        upload(request);
      };
      attempt(proxy);
    });
}

/** Proxy agents lose headers that are given as a list. */
function byName(headers: readonly Header[]): Record<string, string | string[]> {
  const merged = new Map<string, [name: string, value: string | string[]]>();
  for (const [name, value] of headers) {
    const earlier = merged.get(name.toLowerCase());
    merged.set(name.toLowerCase(), earlier ? [earlier[0], [earlier[1], value].flat()] : [name, value]);
  }
  return Object.fromEntries(merged.values());
}

/** The headers of a JSON request to an endpoint. Its own take the place of ours. */
export function headersFor({ key, headers = [] }: Endpoint): Header[] {
  const ours: Header[] = [
    ["content-type", "application/json"],
    ["accept-encoding", "identity"],
  ];
  if (key) ours.push(["authorization", `Bearer ${key}`]);
  const all = [...ours.filter(([name]) => headerValue(headers, name) === undefined), ...headers];
  const bad = all.find(([name, value]) => !/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t\x20-\x7e]/.test(value));
  if (!bad) return all;
  const what = headers.includes(bad) ? "One of the endpoint's headers" : "The API key";
  throw new UserError(`${what} holds a line break or another character that no header may carry.`);
}

/** Resolves once the head has come. */
export async function httpRequest(
  url: URL,
  headers: Header[],
  body: string | undefined,
  signal?: AbortSignal,
): Promise<IncomingMessage> {
  const open = await requesterFor(url);
  return open({ method: body === undefined ? "GET" : "POST", signal }, headers, (request) => request.end(body));
}

/**
 * A GET, or a POST of `body`, with the endpoint's key and headers. `path` is as for `endpointUrl`.
 * `json` is undefined where the answer is not JSON. Throws a UserError where no answer came.
 */
export async function requestJson(
  endpoint: Endpoint,
  path: string,
  { body, signal }: { body?: unknown; signal?: AbortSignal } = {},
): Promise<{ status: number; json: unknown }> {
  const url = endpointUrl(endpoint, path);
  const headers = headersFor(endpoint);
  try {
    const response = await httpRequest(url, headers, JSON.stringify(body), signal);
    const json = parseJson(decodedBody(await buffer(response), headersOf(response)));
    return { status: response.statusCode ?? 0, json };
  } catch (error) {
    throw new UserError(signal?.aborted ? `${url.host} did not answer in time.` : explainConnectionFailure(error, url));
  }
}

export function headersOf({ rawHeaders }: IncomingMessage): Header[] {
  return rawHeaders.flatMap((name, at) =>
    at % 2 === 0 ? [[name, rawHeaders[at + 1] as string] satisfies Header] : [],
  );
}

/** Why no answer came, in words. */
export function explainConnectionFailure(error: unknown, { host, hostname, protocol }: URL): string {
  if (error instanceof UserError) return error.message;
  const { code = "" } = error as NodeJS.ErrnoException;
  if (code === "ECONNREFUSED") return `${host} refused the connection: no server is listening there.`;
  if (code === "ENOTFOUND" || code === "EAI_AGAIN") return `The host name ${hostname} could not be resolved.`;
  if (code === "ETIMEDOUT" || code.endsWith("UNREACH")) return `${host} could not be reached (${code}).`;
  if (code === "EPROTO" || code === "ERR_SSL_WRONG_VERSION_NUMBER") return `${host} does not speak HTTPS. Try http://.`;
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code))
    return `The certificate of ${host} is not trusted: ${messageOf(error)}.`;
  const hint = protocol === "http:" ? " If it serves HTTPS, use https://." : "";
  if (code === "ECONNRESET" || code === "EPIPE") return `${host} closed the connection without answering.${hint}`;
  if (code.startsWith("HPE_")) return `${host} did not answer in HTTP.${hint}`;
  return `The request to ${host} failed: ${messageOf(error) || code}.`;
}
