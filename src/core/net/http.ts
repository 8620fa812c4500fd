import type { IncomingMessage } from "node:http";
import type { Header } from "../trace/types";
import { messageOf, UserError } from "../util/errors";

export function keyHeaders(key: string | undefined): Header[] {
  if (!key) return [];
  if (!/^[\x20-\x7e]+$/.test(key))
    throw new UserError("The API key holds a line break or another character that no header may carry.");
  return [["authorization", `Bearer ${key}`]];
}

/** Resolves once the head has come. Redirects are not followed, so headers go nowhere but to `url`. */
export async function httpRequest(
  url: URL,
  headers: Header[],
  body: string | undefined,
  signal?: AbortSignal,
): Promise<IncomingMessage> {
  const { default: client } = await (url.protocol === "https:" ? import("node:https") : import("node:http"));
  return new Promise((resolve, reject) => {
    const options = { method: body === undefined ? "GET" : "POST", headers: Object.fromEntries(headers), signal };
    client.request(url, options, resolve).on("error", reject).end(body);
  });
}

export function headersOf({ rawHeaders }: IncomingMessage): Header[] {
  return rawHeaders.flatMap((name, at) =>
    at % 2 === 0 ? [[name, rawHeaders[at + 1] as string] satisfies Header] : [],
  );
}

/** Why no answer came, in words. */
export function explainConnectionFailure(error: unknown, { host, hostname, protocol }: URL): string {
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
