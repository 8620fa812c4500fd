import type { Header } from "../http/types";
import { asObject, parseJson } from "../json/values";
import { redactUrl } from "../redact/policy";
import { API_PATHS, apiOfRequest, apiOfUrl } from "../shapes/apis";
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

const ROUTE = /\/(chat\/completions|completions|responses|models)$/;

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
  url.pathname = path === "" ? "/v1" : path.replace(ROUTE, "");
  url.hash = "";
  return url;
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

/** The body's own shape says which API it is for. */
export function urlForBody(endpoint: Endpoint, body: string): URL {
  return endpointUrl(endpoint, API_PATHS[apiOfRequest(asObject(parseJson(body))) ?? apiOfUrl(endpoint.url) ?? "chat"]);
}

/** The endpoint's own headers and query parameters. They come from secret storage, so all are redacted. */
export function secretNamesOf({ headers = [], query = [] }: Endpoint): string[] {
  return [...headers, ...query].map(([name]) => name);
}
