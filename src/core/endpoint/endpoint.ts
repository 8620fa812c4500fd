import { APIS, apiOfUrl, apisOfRequest, DEFAULT_API } from "../apis";
import type { Api } from "../apis/adapter";
import type { Header } from "../http";
import { headerValue } from "../http";
import { withMembers } from "../json/format";
import { asObject, parseJson } from "../json/values";
import { redactUrl } from "../redact/policy";
import { UserError } from "../util/errors";
import { quoted } from "../util/words";

export interface Endpoint {
  /** As the user gave it: a base URL with or without `/v1`, or a whole route. */
  url: string;
  key?: string;
  /** The id of the API to send to, where the user has chosen one. */
  api?: string;
  /** What the user calls it, if it is a saved one. */
  name?: string;
  /** Sent with every request. Like `query`, they may hold credentials. */
  headers?: Header[];
  query?: Header[];
}

function parseUrl(given: string): URL {
  const text = given.trim();
  // A bare name with dots and no port is a hosted API; anything else bare is a local server.
  const scheme = /^[a-z][\w+.-]*:\/\//i.test(text)
    ? ""
    : /^[\w-]+(\.[\w-]+)*\.[a-z]{2,}(\/|$)/i.test(text)
      ? "https://"
      : "http://";
  const url = URL.canParse(scheme + text) ? new URL(scheme + text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new UserError(
      `"${redactUrl(scheme + text)}" is not an HTTP address. Give one like http://localhost:8000/v1.`,
    );
  }
  url.pathname = url.pathname.replace(/\/+$/, "");
  url.hash = "";
  return url;
}

/** The base that an SDK would take. */
export function baseUrl(given: string): URL {
  const url = parseUrl(given);
  const path = url.pathname;
  url.pathname = path === "/" ? "/v1" : (apiOfUrl(path)?.basePathOf(path) ?? path.replace(/\/models$/, ""));
  return url;
}

/** The API that an endpoint's URL names, if it is a whole route. */
export function apiOfEndpoint({ url }: Pick<Endpoint, "url">): Api | undefined {
  return apiOfUrl(parseUrl(url).pathname);
}

/** The base URL, or the whole route where a request's body would not show the API. */
export function addressOf(given: string): URL {
  return apiOfEndpoint({ url: given })?.needsRoute ? parseUrl(given) : baseUrl(given);
}

/** A route below the base or, with a leading slash, any path of its origin. The endpoint's query is added. */
export function endpointUrl({ url: given, query = [] }: Endpoint, route: string): URL {
  const url = baseUrl(given);
  const [path = "", search] = route.split("?");
  url.pathname = path.startsWith("/") ? path : `${url.pathname.replace(/\/$/, "")}/${path}`;
  for (const [name, value] of [...new URLSearchParams(search), ...query]) url.searchParams.set(name, value);
  return url;
}

/** The APIs that a body may go to. The user's choice decides, then the endpoint's route, then the body's own members. */
export function apisForBody(body: string, endpoint?: Endpoint): Api[] {
  const json = asObject(parseJson(body));
  const routed = endpoint && apiOfEndpoint(endpoint);
  const chosen = APIS.filter(({ id }) => id === endpoint?.api);
  const fitting =
    (chosen.length > 0 ? chosen : routed ? [routed] : []).find((api) => api.matchesRequest(json)) ?? chosen[0];
  const apis = fitting ? [fitting] : apisOfRequest(json);
  return apis.length > 0 ? apis : [routed ?? DEFAULT_API];
}

/** Throws a UserError if the body fits several APIs. */
export function apiForBody(body: string, endpoint?: Endpoint): Api {
  const apis = apisForBody(body, endpoint);
  if (apis.length === 1) return apis[0] as Api;
  const marks = apis
    .flatMap((api) => api.findMark?.(asObject(parseJson(body)))?.member ?? [])
    .map((member) => quoted(member));
  throw new UserError(
    `The request is ambiguous: with ${marks.join(" and ")}, it could be meant for ${apis.map(({ route }) => route).join(" or ")}. ` +
      `Give the whole route as the URL, or choose with ${apis.map(({ id }) => `--api ${id}`).join(" or ")}.`,
  );
}

/** The request that sends a body to an endpoint. Throws a UserError if it cannot be sent. */
export function requestFor(endpoint: Endpoint, body: string): { url: URL; headers: Header[]; body: string } {
  const api = apiForBody(body, endpoint);
  const typed = apiOfEndpoint(endpoint) === api ? parseUrl(endpoint.url).pathname : undefined;
  const path = api.pathFor(baseUrl(endpoint.url).pathname.replace(/\/$/, ""), asObject(parseJson(body)), typed);
  const moved = Object.fromEntries((api.urlSettings ?? []).map((name) => [name, undefined]));
  return { url: endpointUrl(endpoint, path), headers: headersFor(endpoint, api), body: withMembers(body, moved) };
}

/** The headers of a JSON request to an endpoint. Its own take the place of ours. */
export function headersFor(
  { url, key, headers = [] }: Endpoint,
  api: Api = apiOfEndpoint({ url }) ?? DEFAULT_API,
): Header[] {
  const ours: Header[] = [
    ["content-type", "application/json"],
    ["accept-encoding", "identity"],
    ...api.headersFor(key, parseUrl(url).hostname),
  ];
  const all = [...ours.filter(([name]) => headerValue(headers, name) === undefined), ...headers];
  const bad = all.find(([name, value]) => !/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t\x20-\x7e]/.test(value));
  if (!bad) return all;
  const what = headers.includes(bad) ? "One of the endpoint's headers" : "The API key";
  throw new UserError(`${what} holds a line break or another character that no header may carry.`);
}

/** The endpoint's own headers and query parameters. They come from secret storage, so all are redacted. */
export function secretNamesOf({ headers = [], query = [] }: Endpoint): string[] {
  return [...headers, ...query].map(([name]) => name);
}

/**
 * The APIs that a server speaks, as far as its URL shows, and else OpenAI's. Only their SDKs may be pointed at it:
 * any other SDK would send it a key that belongs to another provider.
 */
export function apisOfServer(url: string): Api[] {
  const { href } = parseUrl(url);
  const only = apiOfEndpoint({ url }) ?? APIS.find(({ knownServers }) => knownServers?.only?.test(href));
  return only ? [only] : [DEFAULT_API, ...APIS.filter(({ knownServers }) => knownServers?.also?.test(href))];
}
