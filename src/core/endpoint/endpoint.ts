import { apiOfRequest, apiOfUrl, DEFAULT_API } from "../apis";
import type { Api } from "../apis/adapter";
import type { Header } from "../http";
import { headerValue } from "../http";
import { asObject, parseJson } from "../json/values";
import { redactUrl } from "../redact/policy";
import { UserError } from "../util/errors";

export interface Endpoint {
  /** As the user gave it: a base URL with or without `/v1`, or a whole route. */
  url: string;
  key?: string;
  /** What the user calls it, if it is a saved one. */
  name?: string;
  /** Sent with every request. Like `query`, they may hold credentials. */
  headers?: Header[];
  query?: Header[];
}

/** The base that an SDK would take. */
export function baseUrl(given: string): URL {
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
  const path = url.pathname.replace(/\/+$/, "");
  url.pathname = path === "" ? "/v1" : stripRoute(path);
  url.hash = "";
  return url;
}

function stripRoute(path: string): string {
  const route = `/${apiOfUrl(path)?.route ?? "models"}`;
  return path.endsWith(route) ? path.slice(0, -route.length) : path;
}

function routeUrl(given: string, route: string): URL {
  const url = baseUrl(given);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/${route}`;
  return url;
}

/** A route below the base or, with a leading slash, any path of its origin. The endpoint's query is added. */
export function endpointUrl({ url: given, query = [] }: Endpoint, path: string): URL {
  const url = routeUrl(given, path);
  if (path.startsWith("/")) url.pathname = path;
  for (const [name, value] of query) url.searchParams.set(name, value);
  return url;
}

/** The API that a body is for: the one that its own shape shows, or else the endpoint's route. */
export function apiForBody(body: string, { url }: Pick<Endpoint, "url"> = { url: "" }): Api {
  return apiOfRequest(asObject(parseJson(body))) ?? apiOfUrl(url) ?? DEFAULT_API;
}

/** The request that sends a body to an endpoint. Throws a UserError if a header cannot be sent. */
export function requestFor(endpoint: Endpoint, body: string): { url: URL; headers: Header[] } {
  const api = apiForBody(body, endpoint);
  const url = endpointUrl(endpoint, api.pathFor(asObject(parseJson(body)), baseUrl(endpoint.url)));
  return { url, headers: headersFor(endpoint, api) };
}

/** The headers of a JSON request to an endpoint. Its own take the place of ours. */
export function headersFor({ key, headers = [] }: Endpoint, api: Api = DEFAULT_API): Header[] {
  const ours: Header[] = [
    ["content-type", "application/json"],
    ["accept-encoding", "identity"],
    ...(key ? api.authenticate(key) : []),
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
