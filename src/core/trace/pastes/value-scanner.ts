import { apiOfPrinted, LONE_MEMBER, wrapMember } from "../../apis";
import { DONE, MENTIONS_PAYLOAD, MENTIONS_REQUEST, STARTS_PAYLOAD } from "../../apis/members";
import { EXCEPTION } from "../../errors/wording";
import { NON_FINITE_NOTE } from "../../json/non-finite";
import { RepeatParser } from "../../json/repeat-parser";
import { MIN_SHARED_LENGTH, SharingParser } from "../../json/sharing-parser";
import type { JsonObject } from "../../json/values";
import { asObject, parseJson } from "../../json/values";
import { readQuoted } from "../escapes";
import { refuseOversized } from "../lines";
import { ReprReader } from "./literal";
import { compilePrefix, isFromAnotherService, stripPrefix } from "./prefix";
import { closeRetyped, restoreBackslashes } from "./rewrites";
import type { PasteBlock, PasteItem, PasteSink, Unquote } from "./types";
import { isBareEvent, isEventData, type Printed, payloadAt, type Setting, ValueSorter } from "./values";

/** Where something printed begins. Lists are not looked for: their items are read one by one. */
const OPENER = new RegExp(
  [
    /(?<quoted>\bb['"]|'(?=data:|event:|\{")|"(?=(?:data: ?)?\{\\"|data: ?\[DONE\]|event: [\w.]+\\n))/,
    /(?<done>\[DONE\](?=\s*$|\t))/,
    LONE_MEMBER,
    /^content=(?=['"])/,
    // LangGraph's state is no request. Its messages are read one by one, since only their classes tell them apart.
    /\{(?=\s*(?:["'A-Za-z_.…]|$))(?!(?:'\w{1,80}': \{)?'messages': \[\w{1,20}Message\()/,
    /\b(?!StateSnapshot\()[A-Z]\w*(?:\[[\w[\], .|]{0,200}\])?\((?=\w+=|\s*$)/,
    /\bid='[^']*' (?:choices|created|model|object|container|content)=|\bmodel='[^']*' created_at=/,
    /\b(?:sdk_http_response=(?=HttpResponse\(|None )|candidates=\[Candidate\()/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);
const CUT_BY_HAND = /(?:\.{3}|…|truncated).{0,40}$/i;
/** No printed value goes on in such a line. */
const AFTER_VALUE = /^(?:\s*```|data: ?(?:\{"|\[DONE\]))/;
const MAX_STRING_LINES = 500;
/** Compiling a lead's pattern costs as much as searching some hundreds of lines. */
const LINES_PER_LEAD = 500;
const MAX_LEAD_LENGTH = 300;
const NO_BLANK_LINE =
  "No blank line comes before this event, which was taken for a loss in copying. " +
  "If the server left it out, clients cannot parse the stream.";
const NO_LINE_BREAK =
  "Several events stand on one line, which was taken for a loss in copying. " +
  "If the server sent them so, clients cannot parse the stream.";

const WRAPPED_STRING =
  "A string of this value has a line break in it, which was taken for a change in copying. " +
  "If the server sent it so, its JSON is invalid.";

/** `member` is the name of a member that stands without its object. */
type Start = Pick<Printed, "line" | "lead" | "source"> & { member?: string };

/** Stands for the value of a payload that must be parsed again from its data. */
export const NOT_KEPT: JsonObject = {};

let lastLine: { text: string; opener: RegExpExecArray | null } = { text: "", opener: null };

function findNextOpener(text: string, from: number): RegExpExecArray | null {
  // A line's first opener is asked for twice: to find its lead, and to read it.
  if (from === 0 && text === lastLine.text) return lastLine.opener;
  OPENER.lastIndex = from;
  const opener = OPENER.exec(text);
  if (from === 0) lastLine = { text, opener };
  return opener;
}

const ARGUMENTS_LINE = /^\s*"arguments": ?"\{"/;
const LOST_BACKSLASHES_NOTE =
  "Quotes inside a string lack their backslashes, as in text that is copied from Markdown, so they were put back. If the server sent them so, its JSON is invalid.";

/** Whether a line is something new, and not more of a string that the line before left open. */
function endsCutString(text: string, lead: string, count: number): boolean {
  const isInLog = /\d:\d\d|\b(?:DEBUG|INFO)\b|\| /.test(lead);
  const isPayload = AFTER_VALUE.test(text) || (leadOf(text) !== text && MENTIONS_PAYLOAD.test(text));
  return (
    isInLog ||
    isPayload ||
    count > MAX_STRING_LINES ||
    EXCEPTION.test(text) ||
    stripPrefix(text.trim(), lead.trimStart()) !== text.trim()
  );
}

/** What stands before the first value in a line: all of it, if it has none. */
export function leadOf(text: string): string {
  return text.slice(0, findNextOpener(text, 0)?.index);
}

/** Reads the values in a line, and on through later lines for one that is left open. */
export class ValueScanner {
  readonly setting: Setting = { eventName: "", status: undefined };
  private readonly sorter: ValueSorter;
  private lastEventLine = Number.NaN;
  private lastUsedLine = 0;
  private readonly requests = new SharingParser();
  private readonly chunks = new RepeatParser();
  /** The object that `chunks` will fill again for a later line. */
  private reused: unknown;
  /** What stood before the chunks of a long log. A line that starts in the same way needs no search. */
  private usual: { lead: string; pattern: RegExp } | undefined;
  private unusualCount = 0;

  constructor(
    private readonly sink: PasteSink,
    private readonly unquote: Unquote,
    private readonly keepsBlankLines: boolean,
  ) {
    const add = (item: PasteItem): void => {
      if (item.kind === "payload" && item.value === this.reused) item.value = NOT_KEPT;
      sink.add(item);
    };
    const note: PasteSink["note"] = (line, reason) => sink.note(line, reason);
    this.sorter = new ValueSorter({ add, note, setRecord: (source) => sink.setRecord(source) }, unquote);
  }

  /** Returns whether the line was one JSON object behind the usual lead. */
  readUsual(text: string, line: number): boolean {
    if (!this.usual) return false;
    const { lead, pattern } = this.usual;
    pattern.lastIndex = 0;
    if (!pattern.test(text) || !this.readJson({ line, lead, source: text.slice(pattern.lastIndex) })) return false;
    if (this.lastUsedLine !== line) this.sink.passOver(line);
    return true;
  }

  scan(text: string, line: number): PasteBlock | undefined {
    let lead = "";
    for (let at = 0, opener = findNextOpener(text, 0); opener; opener = findNextOpener(text, at)) {
      const { index, groups } = opener;
      // The items of a list share the lead of the first.
      if (at === 0 || /\w/.test(text.slice(at, index))) lead = text.slice(at, index);
      if (at > 0 && isEventData(lead) && /^(?:data|event):/.test(text)) this.sink.note(line, NO_LINE_BREAK);
      const start = { line, lead, source: text.slice(index), member: groups?.member };
      if (groups?.quoted) at = this.readString(text, index, line);
      else if (groups?.done) at = this.readDone(start, text.length);
      else if (at === 0 && this.readJson(start)) break;
      else {
        const reader = new ReprReader();
        at = reader.read(text, index);
        if (!reader.isOver && isEventData(lead) && this.readRetyped(start)) break;
        if (!reader.isComplete && this.readRendered(start)) break;
        if (!reader.isOver && (!isEventData(lead) || (!reader.isInString && /[{[,]\s*$/.test(text.slice(-80)))))
          return this.block(reader, start);
        if (!reader.isComplete && isEventData(lead) && this.readBroken(start)) break;
        this.finish(reader, { ...start, source: text.slice(index, at) });
        if (reader.fault) lead = "";
        at = Math.max(at, index + 1);
      }
    }
    if (this.lastUsedLine !== line) this.sink.passOver(line);
    return undefined;
  }

  private readString(text: string, index: number, line: number): number {
    const quoted = readQuoted(text, index);
    if (!quoted || /[^\s,)\]]/.test(text[quoted.end] ?? "")) return index + 1;
    this.lastUsedLine = line;
    this.unquote(quoted.value, line);
    return quoted.end;
  }

  private readDone({ line, lead }: Start, end: number): number {
    this.lastUsedLine = line;
    this.sink.add(payloadAt(line, lead, "done", DONE));
    return end;
  }

  /** Most lines end in one JSON object, which is kept as it is written. */
  private readJson({ line, lead, source }: Start): boolean {
    const json = source.trimEnd();
    if (!json.startsWith('{"') || !json.endsWith("}")) return false;
    const shared = this.parseLongRequest(json);
    const value = shared?.value ?? this.parse(json);
    if (value === undefined) return false;
    if (this.keepsBlankLines && isBareEvent(lead)) {
      if (line === this.lastEventLine + 1 && !this.setting.eventName) this.sink.note(line, NO_BLANK_LINE);
      this.lastEventLine = line;
    }
    const isLearning = value === this.reused && lead !== this.usual?.lead && ++this.unusualCount % LINES_PER_LEAD === 0;
    if (isLearning && lead.length <= MAX_LEAD_LENGTH) this.usual = { lead, pattern: compilePrefix(lead) };
    this.sort({ value, line, lead, source: json, isJson: true, holes: [], shared });
    return true;
  }

  /** An agent's requests repeat each other, so only the new part of each is parsed. */
  private parseLongRequest(json: string): Printed["shared"] {
    if (json.length < MIN_SHARED_LENGTH || !MENTIONS_REQUEST.test(json)) return undefined;
    const parsed = this.requests.parseObjectAt(json, 0);
    return parsed?.end === json.length ? parsed : undefined;
  }

  /** Of a chunk, only the text is kept. Other values may be kept whole or in part, so they must be objects of their own. */
  private parse(json: string): unknown {
    const value = this.chunks.parse(json);
    if (!this.chunks.matched) return value;
    this.reused = value;
    return apiOfPrinted(asObject(value)) ? value : parseJson(json);
  }

  private readRetyped(start: Start): boolean {
    const source = closeRetyped(start.source);
    if (source) this.sink.note(start.line, "This event lacks its last brace, which was taken for a slip in retyping.");
    return source !== undefined && this.readJson({ ...start, source });
  }

  private readRendered(start: Start): boolean {
    const source = this.restore(start.source, start.line);
    return source !== start.source && this.readJson({ ...start, source });
  }

  private restore(text: string, line: number): string {
    const restored = restoreBackslashes(text);
    if (restored) this.sink.note(line, LOST_BACKSLASHES_NOTE);
    return restored ?? text;
  }

  /** Whether the event is broken as the server sent it. In a log, the logger may have cut it. */
  private readBroken({ line, lead, source }: Start): boolean {
    if (!isBareEvent(lead) || CUT_BY_HAND.test(source.slice(-60))) return false;
    this.lastUsedLine = line;
    this.sink.add(payloadAt(line, lead, "broken", source));
    return true;
  }

  private block(reader: ReprReader, start: Start): PasteBlock {
    let { source } = start;
    let stringLines = 0;
    const end = (): void => this.finish(reader, { ...start, source });
    return {
      end,
      take: (text) => {
        if (isFromAnotherService(text, start.lead)) return undefined;
        const bare = stripPrefix(text, start.lead);
        const own = ARGUMENTS_LINE.test(bare) ? this.restore(bare, start.line) : bare;
        const isOver = reader.isInString ? endsCutString(text, start.lead, ++stringLines) : AFTER_VALUE.test(own);
        if (isOver) {
          end();
          return text;
        }
        if (reader.isInString && /^\{\s*"/.test(start.source)) this.sink.note(start.line, WRAPPED_STRING);
        const stop = reader.read(own);
        // A value that was trimmed after one of its members may have any text after it.
        if (reader.fault && own.slice(0, stop).trim() === "" && /[\]}]\s*$/.test(source.slice(-80)))
          reader.fault = undefined;
        source += own.slice(0, stop);
        refuseOversized(source.length, start.line);
        if (!reader.isOver && stop === own.length) return undefined;
        end();
        return own.slice(0, stop).trim() === "" ? text : own.slice(stop);
      },
    };
  }

  private finish(reader: ReprReader, start: Start): void {
    const cause = reader.fault ?? (reader.isInString ? "the line ends inside a string" : "it is never closed");
    const wasComplete = reader.isComplete;
    reader.closeCut();
    const { isComplete, value, holes } = reader;
    if (isComplete)
      this.sort({ ...start, value: start.member ? wrapMember(start.member, value) : value, holes, isJson: false });
    if (reader.hasNonFinite && this.lastUsedLine === start.line) this.sink.note(start.line, NON_FINITE_NOTE);
    if (wasComplete || (isComplete && this.lastUsedLine === start.line)) return;
    if (MENTIONS_PAYLOAD.test(start.source) || STARTS_PAYLOAD.test(start.source)) {
      this.lastUsedLine = start.line;
      this.sink.add({ kind: "gap", damage: { line: start.line, cause } });
    }
  }

  private sort(printed: Printed): void {
    if (this.sorter.sort(printed, this.setting)) this.lastUsedLine = printed.line;
    this.setting.eventName = "";
  }
}
