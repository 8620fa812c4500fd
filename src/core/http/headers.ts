import type { Header } from "./types";

const HOP_BY_HOP =
  /^(connection|keep-alive|proxy-(authenticate|authorization|connection)|te|transfer-encoding|upgrade)$/i;

/** `name` is in lower case. */
export function headerValue(headers: readonly Header[], name: string): string | undefined {
  return headers.find(([other]) => other.toLowerCase() === name)?.[1];
}

/** Leaves out the headers that describe one connection, and so must not be passed on to another. */
export function endToEnd(headers: readonly Header[]): Header[] {
  const named = (headerValue(headers, "connection") ?? "").toLowerCase().split(/\s*,\s*/);
  return headers.filter(([name]) => !HOP_BY_HOP.test(name) && !named.includes(name.toLowerCase()));
}
