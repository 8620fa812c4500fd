import { asObject, type JsonObject } from "../../json/values";
import { baseUrl } from "../../net/endpoint";
import { requestJson } from "../../net/http";
import type { Connection } from "../connection";
import { withTimeout } from "../timeout";

const TIMEOUT_MS = 30_000;

/** Posts to a route that lies beside `/v1`, under any prefix of a proxy. A server that lacks it gives `{}`. */
export async function askServer(
  { endpoint, signal }: Connection,
  route: string,
  body: JsonObject,
): Promise<JsonObject> {
  const root = baseUrl(endpoint.url).pathname.replace(/(\/v\d+)?\/?$/, "");
  const { status, json } = await withTimeout(TIMEOUT_MS, signal, (either) =>
    requestJson(endpoint, `${root}/${route}`, { body, signal: either }),
  ).finally(() => signal?.throwIfAborted());
  return status === 200 ? asObject(json) : {};
}
