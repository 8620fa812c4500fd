import { quote } from "shlex";
import { MASK } from "../trace/credentials";
import type { RequestRecord } from "../trace/types";

/** Headers that curl sets itself, or that only describe the client that made the recording. */
const NOISE =
  /^(host|connection|content-(length|type|encoding)|transfer-encoding|accept(-\w+)?|user-agent|origin|referer|cookie|priority|sec-.*|x-stainless-.*|trace(parent|state)|baggage)$/i;

/** A POSIX shell command that sends the request again. Masked credentials become `$API_KEY`; an unknown address, `$BASE_URL`. */
export function curlCommand({ url, headers = [], body }: RequestRecord, route: string): string {
  const address =
    url?.replace(`${MASK}@`, "").split(MASK).map(quote).join('"$API_KEY"').replace(/''$/, "") ?? `"$BASE_URL/${route}"`;
  const headerWords = headers
    .filter(([name]) => !NOISE.test(name) && /^[\w-]+$/.test(name))
    .map(([name, value]) =>
      value === MASK
        ? `"${name}: ${/authorization/i.test(name) ? "Bearer " : ""}$API_KEY"`
        : quote(`${name}: ${value}`),
    );
  const words = [
    `curl -N --globoff --url ${address}`,
    ...[quote("Content-Type: application/json"), ...headerWords].map((word) => `-H ${word}`),
  ];
  // Unlike -d, this never takes a leading @ for a file's name.
  return [...words, ...(body === undefined ? [] : [`--data-raw ${quote(body)}`])].join(" \\\n  ");
}
