import * as z from "zod";
import { asObject, parseJson } from "../../json/values";
import type { TraceRecord } from "../records";

const headers = z.array(z.tuple([z.string(), z.string()]));
const time = z.number().optional();
const storedRecord = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("request"),
    startedAt: z.string().optional(),
    method: z.string().optional(),
    url: z.string().optional(),
    headers: headers.optional(),
    body: z.string().optional(),
    contextLength: z.int().positive().optional(),
  }),
  z.object({ type: z.literal("response"), time, status: z.int(), headers }),
  z.object({
    type: z.literal("end"),
    time,
    outcome: z.enum(["complete", "cancelled", "failed", "unrecorded"]),
    message: z.string().optional(),
  }),
]);

/** The record on one line of a `.llmtrace`, or undefined if the line is damaged. */
export function readRecordLine(line: string): { exchange: number; record: TraceRecord } | undefined {
  const fields = asObject(parseJson(line));
  const { exchange, type, time, text, base64 } = fields;
  if (typeof exchange !== "number") return undefined;
  // Nearly every line is a read, and zod is too slow for a million of them.
  if (type === "read" && typeof time === "number") {
    if (typeof text === "string") return { exchange, record: { type, time, bytes: Buffer.from(text) } };
    if (typeof base64 === "string") return { exchange, record: { type, time, bytes: Buffer.from(base64, "base64") } };
  }
  const record = storedRecord.safeParse(fields).data;
  return record && { exchange, record };
}
