import type * as z from "zod";
import type { formatsSchema } from "./format-schema";

export type Formats = z.infer<typeof formatsSchema>;
export type ToolFormat = NonNullable<Formats["tool"]>[number];
export type ReasoningFormat = NonNullable<Formats["reasoning"]>[number];
export type Format = ToolFormat | ReasoningFormat;
export type Channels = NonNullable<Format["channels"]>;
export type Form = NonNullable<ToolFormat["forms"]>[number];
export type Wrapper = Form["wrappers"][number];
export type Body<Reader extends Form["body"]["reader"]> = Extract<Form["body"], { reader: Reader }>;
export type ParameterTags = Omit<Body<"tags">, "reader" | "name">;

/** One spelling or several. Where two match at one place, the longer counts. */
export type Marker = string | readonly string[] | undefined;

export function spellings(...markers: Marker[]): string[] {
  const all: string[] = [];
  for (const marker of markers) {
    if (typeof marker === "string") all.push(marker);
    else if (marker) all.push(...marker);
  }
  return all;
}

/** Whether a marker is markup, as `<tool_call>` and `[THINK]` are, or could be ordinary text, as a code fence could. */
export function isSpecial(spelling: string): boolean {
  return /<\S|\[\/?[A-Z_]{3,}\]|[^\p{ASCII}\p{L}]/u.test(spelling);
}

/** The markers that can begin a call: the first opener that must be there, and any optional ones before it. */
export function openersOf({ wrappers }: Form): string[] {
  const required = wrappers.findIndex(({ open, optional }) => open && !optional);
  return spellings(...wrappers.slice(0, required < 0 ? undefined : required + 1).map(({ open }) => open));
}
