import type { Header, RequestRecord } from "./types";

export const MASK = "[redacted]";

const SECRET_NAME = /auth|key|token|secret|passw|pwd|cookie|credential|session|signature|jwt|^sig$|^code$/i;
/** Counters such as `x-ratelimit-remaining-tokens`, and headers that only describe authentication. */
const HARMLESS_NAME = /ratelimit|tokens|^(www|proxy)-authenticate$/i;
/** Gateways such as LiteLLM take the upstream's key in the request's body. */
const KEY_IN_BODY = /("(?:api[_-]?key|authorization|aws_secret_access_key)"\s*:\s*)"[^"\\]+"/gi;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !HARMLESS_NAME.test(name);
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
