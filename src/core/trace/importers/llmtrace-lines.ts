import { readNumber } from "../../json/repeat-parser";
import { SharingParser } from "../../json/sharing-parser";
import { ESCAPED } from "../../json/syntax";
import type { JsonObject } from "../../json/values";
import { asInteger, asObject, parseJson } from "../../json/values";
import { decodeLatin1AsUtf8 } from "../../util/bytes";
import type { FeedRecord, RequestLine, TraceRecord } from "../records";
import { readStoredRead } from "../records";
import type { Ending, EscapedRead } from "../types";

/** A read as Deltascope writes it. Without a `\u` escape, its text can be unescaped before it is decoded. */
const PLAIN_READ = /\{"exchange":[1-9]\d{0,8},"type":"read","time":(?:0|[1-9]\d*)(?:\.\d+)?,"text":"/y;
const BODY_MEMBER = ',"body":"';
/** A shorter line is parsed sooner than its pieces are looked up. */
const MIN_SHARED_LENGTH = 8192;
const OUTCOMES: readonly unknown[] = ["complete", "cancelled", "failed", "unrecorded"] satisfies Ending["outcome"][];

export interface ParsedLine {
  exchange: number;
  record: RequestLine | FeedRecord;
  /** A request's body, if it was parsed on the way. */
  parsedBody?: JsonObject;
}

/** A line that looks like a read as Deltascope writes it. Its text is not checked yet. */
export function matchRead(text: string, line: number): (EscapedRead & { exchange: number }) | undefined {
  const end = text.length - '"}'.length;
  PLAIN_READ.lastIndex = 0;
  if (!PLAIN_READ.test(text) || text[end] !== '"' || text[end + 1] !== "}") return undefined;
  // Groups in the pattern would take twice as long.
  const start = PLAIN_READ.lastIndex;
  const comma = text.indexOf(",");
  const exchange = readNumber(text, '{"exchange":'.length, comma);
  const time = readNumber(text, comma + ',"type":"read","time":'.length, start - ',"text":"'.length);
  return { exchange, time, text, start, end, line };
}

/** Parses the lines of a `.llmtrace`. Of a request that repeats an earlier one, only the new part is decoded. */
export class RecordParser {
  private readonly bodies = new SharingParser(ESCAPED);

  /** `line` is the line's bytes as Latin-1 text. Undefined if the line is damaged. */
  parse(line: string, read?: ReturnType<typeof matchRead>): ParsedLine | undefined {
    const bytes = read && !/\\u/.test(line) && parseJson(line.slice(read.start - 1, -1));
    if (read && typeof bytes === "string")
      return { exchange: read.exchange, record: { type: "read", time: read.time, bytes } };
    const request = line.length >= MIN_SHARED_LENGTH && this.parseRequest(line);
    return request || checkRecord(asObject(parseJson(decodeLatin1AsUtf8(line))));
  }

  /** Parses the body where it stands, and the line without it. Undefined for anything unusual. */
  private parseRequest(line: string): ParsedLine | undefined {
    const start = line.indexOf(BODY_MEMBER) + BODY_MEMBER.length;
    const head = line.slice(0, start);
    if (start < BODY_MEMBER.length || asObject(parseJson(`${decodeLatin1AsUtf8(head)}"}`)).body !== "")
      return undefined;
    const body = this.bodies.parseObjectAt(line, start);
    const rest = line.slice(body?.end);
    // Of two members with one name, JSON keeps the last.
    if (!body || !rest.startsWith('"') || /[,{]\s*"(body|\w*\\u)/.test(rest)) return undefined;
    const fields = asObject(parseJson(decodeLatin1AsUtf8(head + rest)));
    const parsed = fields.body === "" ? checkRecord(Object.assign(fields, { body: body.text })) : undefined;
    return parsed && Object.assign(parsed, { parsedBody: body.value });
  }
}

const isOptional = (value: unknown, type: "string" | "number"): boolean => value === undefined || typeof value === type;

function isHeaderList(value: unknown): boolean {
  return (
    Array.isArray(value) &&
    value.every(
      (pair) => Array.isArray(pair) && pair.length === 2 && typeof pair[0] === "string" && typeof pair[1] === "string",
    )
  );
}

function isHead({ status, headers }: JsonObject): boolean {
  return Number.isInteger(status) && isHeaderList(headers);
}

/** Checked by hand: loading zod would take a tenth of the time for a long run, and it is too slow for a million reads. */
function checkRecord(fields: JsonObject): ParsedLine | undefined {
  const { exchange, type, time, headers, contextLength, preflight } = fields;
  if (typeof exchange !== "number") return undefined;
  const isValid =
    type === "request"
      ? [fields.startedAt, fields.method, fields.url, fields.body, fields.bodyError].every((text) =>
          isOptional(text, "string"),
        ) &&
        (headers === undefined || isHeaderList(headers)) &&
        (contextLength === undefined || (asInteger(contextLength) ?? 0) > 0) &&
        (preflight === undefined || isHead(asObject(preflight)))
      : isOptional(time, "number") &&
        (type === "response"
          ? isHead(fields)
          : type === "end" && OUTCOMES.includes(fields.outcome) && isOptional(fields.message, "string"));
  const record = isValid ? (fields as unknown as TraceRecord) : readStoredRead(fields);
  return record && { exchange, record };
}
