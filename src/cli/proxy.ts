import type { Agent } from "node:http";
import { isLoopback } from "../core/net/loopback";
import { UserError } from "../core/util/errors";

/** The agent that HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY ask for. No proxy can reach our loopback. */
export async function proxyAgentFor(url: URL): Promise<Agent | undefined> {
  const { getProxyForUrl } = await import("proxy-from-env");
  const proxy = isLoopback(url.host) ? "" : getProxyForUrl(url.origin);
  if (proxy === "") return undefined;
  if (!/^https?:/i.test(proxy) || !URL.canParse(proxy))
    throw new UserError("The proxy that the environment names is no http:// or https:// address.");
  return url.protocol === "https:"
    ? new (await import("https-proxy-agent")).HttpsProxyAgent(proxy)
    : new (await import("http-proxy-agent")).HttpProxyAgent(proxy);
}
