import * as z from "zod";
import { asObject, parseJson } from "../../json/values";
import { storedRead, type TraceRecord } from "../records";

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
    preflight: z.object({ status: z.int(), headers }).optional(),
    bodyError: z.string().optional(),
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
  const { exchange } = fields;
  if (typeof exchange !== "number") return undefined;
  // Nearly every line is a read, and zod is too slow for a million of them.
  const record = storedRead(fields) ?? storedRecord.safeParse(fields).data;
  return record && { exchange, record };
}
