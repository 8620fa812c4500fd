import { decodePercent } from "../../core/util/words";

/**
 * The upstream's path for a client's. `/v1` stands for the upstream's base, and other routes, such as `/health`,
 * lie beside it. Undefined for a path with dot segments, which could climb out of a gateway's prefix.
 */
export function upstreamPath({ pathname, searchParams }: URL, target: string): string | undefined {
  const [, path = "", query = ""] = /^([^?]*)\??(.*)$/s.exec(target) ?? [];
  if (/(^|[/\\])\.\.?([/\\;]|$)/.test(decodePercent(path))) return undefined;
  const base = pathname.replace(/\/$/, "");
  const root = base.endsWith("/v1") ? base.slice(0, -"/v1".length) : "";
  const route = /^\/v1(\/|$)/.test(path) ? base + path.slice("/v1".length) || "/" : root + path;
  const own = new URLSearchParams(query);
  const added = new URLSearchParams([...searchParams].filter(([name]) => !own.has(name))).toString();
  const search = [query, added].filter(Boolean).join("&");
  return search === "" ? route : `${route}?${search}`;
}
