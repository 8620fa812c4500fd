import { unescape as percentDecoded } from "node:querystring";
import type { Header, RequestRecord } from "./types";

export const MASK = "[redacted]";

const SECRET_NAME = /auth|key|token|secret|passw|pwd|cookie|credential|session|signature|jwt|^sig$|^code$/i;
/** Counters such as `x-ratelimit-remaining-tokens`, and headers that only describe authentication. */
const HARMLESS_NAME = /ratelimit|tokens|^(www|proxy)-authenticate$/i;
/** Masked where they stand, but ids that a body may rightly repeat, as in `prompt_cache_key`. */
const ID_NAME = /session[_-]?id|idempotency/i;
/** Shorter cookies are settings, such as a theme. */
const SHORTEST_SECRET_COOKIE = 8;
/** Gateways such as LiteLLM take the upstream's key in the request's body. */
const KEY_IN_BODY = /("(?:api[_-]?key|authorization|aws_secret_access_key)"\s*:\s*)"[^"\\]+"/gi;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !HARMLESS_NAME.test(name);
}

/** The credentials in a request's headers and address. */
export function credentialsIn({ url = "", headers = [] }: RequestRecord): string[] {
  const password = /^[\w+.-]+:\/\/(?:[^/?#:]*:)?([^/?#]*)@/.exec(url)?.[1] ?? "";
  const named = [...headers, ...new URLSearchParams(url.split("?")[1])].flatMap(credentialsInField);
  return [...new Set([...named, password, percentDecoded(password)])].filter((value) => value !== "" && value !== MASK);
}

function credentialsInField([name, value]: Header): string[] {
  const [, scheme, token = value] = /^(bearer|basic|token) +(.*)/i.exec(value) ?? [];
  if (!scheme && (!isSecretName(name) || ID_NAME.test(name))) return [];
  if (/cookie/i.test(name)) {
    const cookies = value.split(";").map((cookie) => cookie.replace(/^[^=]*=/, ""));
    return cookies.filter((cookie) => cookie.length >= SHORTEST_SECRET_COOKIE);
  }
  if (scheme?.toLowerCase() !== "basic") return [token.replace(/^[a-z]+ +/i, "")];
  const userAndPassword = Buffer.from(token, "base64").toString();
  return [token, userAndPassword.replace(/^[^:]*:/, "")];
}

/** Works on text, not on a parsed URL: recorded addresses may start with a placeholder. */
export function maskUrl(url: string): string {
  return url
    .replace(/^([a-z][\w+.-]*:\/\/)[^/?#]*@/i, `$1${MASK}@`)
    .replace(/([?&#])([^=&#?]*)=([^&#]*)/g, (pair, mark: string, name: string) =>
      isSecretName(name) ? `${mark}${name}=${MASK}` : pair,
    );
}

export function maskHeaders(headers: readonly Header[]): Header[] {
  return headers.map(([name, value]) => [
    name,
    isSecretName(name) || /^(bearer|basic) /i.test(value) ? MASK : maskUrl(value),
  ]);
}

export function maskRequest(request: RequestRecord): RequestRecord {
  return {
    ...request,
    url: request.url && maskUrl(request.url),
    headers: request.headers && maskHeaders(request.headers),
    body: request.body?.replace(KEY_IN_BODY, `$1"${MASK}"`),
  };
}
