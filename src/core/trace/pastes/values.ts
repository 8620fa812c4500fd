import { asObject, isObject, type JsonObject, nestsTooDeeply } from "../../json/values";
import type { Loss } from "../types";
import type { Hole } from "./literal";
import { labelOf } from "./prefix";
import { envelopeShape, isRequest, wrappedFragment } from "./shapes";
import type { FindSink, Payload, Shape, Unquote } from "./types";

/** Log records, batch results and the SDK's stream events hold an answer no deeper than this. */
const MAX_WRAPPERS = 3;
const HOLDS_ANSWER = /\b(?:choices|delta)\\?['"]?\s*[:=]|['"]response\.\w|^data:/;
/** Members that nothing is assembled from. */
const SIDE_MEMBER = /logprobs|filter|_details|timings|usage|metadata/;
/** What stands before a literal in a program, rather than in its output. */
const SOURCE_CODE = /(?: = |\w\(|\breturn )\[?$/;

/** A value as it stood in the paste. */
export interface Printed {
  value: unknown;
  line: number;
  /** What stands before it on its first line. */
  lead: string;
  /** Its text, less any line breaks. */
  source: string;
  /** The source is JSON, and stands on one line. */
  isJson: boolean;
  holes: readonly Hole[];
}

/** What the lines before a value say of it. */
export interface Setting {
  eventName: string;
  /** The status of an HTTP head whose body is still to come. */
  status: number | undefined;
}

export function isEventData(lead: string): boolean {
  return /\bdata: ?$/.test(lead.slice(-8));
}

/** The line is an event as the server sent it, with nothing but indentation or a quote's mark before. */
export function isBareEvent(lead: string): boolean {
  return /^[\s>]*data: ?$/.test(lead);
}

export function mentionsAnswer(text: string): boolean {
  return HOLDS_ANSWER.test(text);
}

export function payloadAt(line: number, lead: string, shape: Shape, data: string, value: JsonObject = {}): Payload {
  const framing = isEventData(lead) ? "sse" : "json";
  return { kind: "payload", shape, value, data, line, framing, name: "", label: labelOf(lead), lost: [] };
}

/** Finds the answers and requests in printed values. */
export class ValueSorter {
  constructor(
    private readonly sink: FindSink,
    private readonly unquote: Unquote,
  ) {}

  /** Whether the value was of any use. */
  sort(printed: Printed, setting: Setting): boolean {
    const { lead, source, line } = printed;
    const value = /^[\s>]*error: ?$/.test(lead) ? { error: printed.value } : asObject(printed.value);
    const { eventName } = setting;
    const isSent = setting.status !== undefined || isBareEvent(lead) || eventName === "error";
    const status = /\bError code: (\d{3}) - $/.exec(lead.slice(-20))?.[1];
    if (status) this.sink.add({ kind: "head", line, head: { status: Number(status), headers: [] } });
    const shape = envelopeShape(value);
    if (shape) return this.add(printed, shape, value, eventName);
    const fragment = SOURCE_CODE.test(lead.slice(-9))
      ? undefined
      : wrappedFragment(value, /^\w*/.exec(source)?.[0] ?? "");
    if (fragment) return this.add(printed, fragment.shape, fragment.value, "", ["envelope"]);
    if (isSent || status) return this.add(printed, "other", value, eventName);
    return this.search(value, printed, MAX_WRAPPERS);
  }

  private search(value: unknown, printed: Printed, depth: number): boolean {
    const { line, holes } = printed;
    if (typeof value === "string" && mentionsAnswer(value)) {
      this.unquote(`${value}\n`, line);
      return true;
    }
    if (typeof value !== "object" || value === null || depth < 0) return false;
    if (!isObject(value)) return (value as unknown[]).filter((item) => this.search(item, printed, depth)).length > 0;
    const shape = envelopeShape(value);
    if (shape) return shape !== "error" && this.add(printed, shape, value, "");
    // Docker's records, which cut long lines anywhere.
    if (typeof value.log === "string" && "stream" in value) {
      this.unquote(value.log, line);
      return true;
    }
    if (!isRequest(value)) return this.searchMembers(value, printed, depth);
    if (holes.length === 0 && !nestsTooDeeply(value))
      this.sink.add({ kind: "request", line, origin: "log", request: { body: JSON.stringify(value) } });
    return this.searchMembers({ response: value.response }, printed, depth) || holes.length === 0;
  }

  /** A record may hold a request and its answer. Any more are the same again, such as a chunk's snapshot. */
  private searchMembers({ request, ...rest }: JsonObject, printed: Printed, depth: number): boolean {
    const hasRequest = this.search(request, printed, depth - 1);
    return Object.values(rest).some((member) => this.search(member, printed, depth - 1)) || hasRequest;
  }

  private add(printed: Printed, shape: Shape, value: JsonObject, name: string, lost: Loss[] = []): boolean {
    const { line, lead, holes, source, isJson } = printed;
    const isVerbatim = isJson && value === printed.value;
    if (!isVerbatim && nestsTooDeeply(value)) return false;
    for (const hole of holes) this.sink.note(line, describeHole(hole));
    if (holes.length > 0 && !("choices" in value) && !("type" in value) && shape !== "error" && shape !== "whole") {
      this.sink.add({ kind: "gap" });
      return true;
    }
    const payload = payloadAt(line, lead, shape, isVerbatim ? source : JSON.stringify(value), value);
    this.sink.add({ ...payload, name, lost: [...lost, ...holes.flatMap((hole) => lossesOf(hole, lost.length > 0))] });
    return true;
  }
}

function describeHole({ mark }: Hole): string {
  if (!/^\[(Object|Array)|more/.test(mark)) return "Part of a value was left out here.";
  return (
    `Node's console printed ${mark.replace(/\d+/, "N")} in place of the data, which is lost. ` +
    "Print with JSON.stringify(chunk) to keep all of it."
  );
}

function lossesOf({ path }: Hole, isFragment: boolean): Loss[] {
  if (path.some((name) => SIDE_MEMBER.test(name))) return [];
  if (path.length === 0 && !isFragment) return ["envelope"];
  return path.length > 1 ? ["events"] : ["events", "envelope"];
}
