import { yieldIfDue } from "../../util/event-loop";
import { copyText, pluralize } from "../../util/words";
import { addError } from "../importers/error-message";
import { LineSplitter } from "../lines";
import { headOf } from "../sources";
import { FormatMismatchError, type Source, type TraceSink } from "../types";
import { isApiRequest } from "./calls";
import { StreamDemuxer } from "./demuxer";
import { DuplicateFilter } from "./duplicates";
import { findErrorStatus, findRequestId, hasTimeStamp, type LogPlace } from "./log-fields";
import { LoggedErrors } from "./logged-errors";
import { isNewestFirst, MAX_REVERSED_BYTES, type NumberedLine, reverseRecords } from "./newest-first";
import { QuotingErrors } from "./quoting-errors";
import { PasteScanner } from "./scanner";
import { Screen } from "./screen";
import type { Leftovers, PasteItem, Payload } from "./types";

type PastedRequest = Extract<PasteItem, { kind: "request" }>;

const UNRELATED = "This line is not part of a response.";
const MAX_UNANSWERED = 20;
const LINES_PER_TURN = 256;

/**
 * Reads text that a program printed or a terminal showed. The stages: `Screen` undoes what a terminal did to lines,
 * `PasteScanner` finds commands, HTTP heads and payloads in them, `DuplicateFilter` drops repeats, and
 * `StreamDemuxer` sorts payloads into responses. If there is no response, what else it found is put in `left`.
 */
export async function readPaste(source: Source, sink: TraceSink, left: Leftovers): Promise<void> {
  const { requests: unanswered } = left;
  const notes = new Notes();
  const note = (line: number, reason: string): void => notes.add(line, reason);
  /** Why the paste is of no use, should it hold no answer. */
  let failure: string | undefined;
  const demuxer = new StreamDemuxer(sink, (id) => duplicates.comesAgain(id));
  const duplicates: DuplicateFilter = new DuplicateFilter({
    note,
    add(item: PasteItem): void {
      if (item.kind === "gap" && item.damage) {
        const { line, cause } = item.damage;
        note(line, `The value that begins here cannot be read: ${cause}.`);
        failure ??= `The value that begins at line ${line} cannot be read: ${cause}. Copy it again unchanged, or capture the response with "deltascope record".`;
        left.isDamaged = true;
      } else if (item.kind === "request" && item.origin === "command") {
        failure ??= `Line ${item.line} holds a command, but no response of a supported API follows. Run it, and copy its output too.`;
      }
      demuxer.add(item);
    },
  });
  const errors = new LoggedErrors();
  let isLog = false;
  const quoting = new QuotingErrors(errors);
  let current: LogPlace & { line: number } = { text: "", line: 0 };
  /** The first line of the latest value that spans lines. */
  let opening = current;
  const placeOf = ({ line }: { line: number }): LogPlace =>
    line === opening.line ? { text: opening.text, lastText: current.text, record: current.record } : current;
  const addRequest = (item: PastedRequest): void => {
    const place = item.origin === "log" ? placeOf(item) : undefined;
    demuxer.secrets.add(item.request, item.value, place?.text);
    item.value = undefined;
    if (demuxer.isEmpty && isNewRequest(item, unanswered)) {
      if (unanswered.push({ ...item, lastLine: current.line }) > MAX_UNANSWERED) unanswered.shift();
    }
    const id = place && findRequestId(place, item.request.body ?? "");
    // Nothing that is kept may be a slice of the line, which can have megabytes.
    item.requestId = id && copyText(id);
    if (item.shared) item.request.body = item.shared.text;
    duplicates.add(item);
  };
  const addPayload = (item: Payload): void => {
    const { shape, data, line } = item;
    if (shape === "error") errors.addResponseError(data);
    if (!quoting.addPayload(item, current.text, current.line)) return;
    const place = placeOf(item);
    item.requestId = findRequestId(place, data);
    const status = shape === "error" && findErrorStatus(place, data);
    if (status) duplicates.add({ kind: "head", line, head: { status, headers: [] } });
    // A log of network reads splits events between its records.
    const isSplit = isLog && shape === "broken";
    duplicates.add(isSplit ? { kind: "gap", damage: { line, cause: "the log splits or truncates it" } } : item);
  };
  const scanner = new PasteScanner({
    add(item: PasteItem): void {
      if (item.kind === "payload") addPayload(item);
      else if (item.kind === "request") addRequest(item);
      else duplicates.add(item);
    },
    note,
    passOver(line: number): void {
      isLog ||= hasTimeStamp(current.text);
      note(line, UNRELATED);
      demuxer.secrets.addLine(current.text);
      if (!quoting.continuesError(current.text, line)) errors.addLine(current.text, line);
    },
    setRecord(source: string | undefined): void {
      current.record = source;
    },
  });
  const head = await headOf(source);
  const isCut = startsInsideEvent(head);
  if (isCut) note(1, "The text starts in the middle of an event, so it is read from the next one, as an excerpt.");
  const screen = new Screen(head, (text, line) => {
    current = { text, line, record: undefined };
    const { block } = scanner;
    if (isCut && line === 1) scanner.add({ kind: "gap" });
    else scanner.line(text, line);
    if (scanner.block !== block) opening = current;
    if (quoting.continuesError(text, line)) errors.addLine(text, line, true);
  });
  const held: NumberedLine[] | undefined = source.size <= MAX_REVERSED_BYTES && isNewestFirst(head) ? [] : undefined;
  if (held) note(1, "The log lists its newest record first, so it was read from its end.");
  const lines = new LineSplitter((text, _start, _end, line) => held?.push({ text, line }) ?? screen.line(text, line));
  try {
    for await (const piece of source.pieces()) {
      lines.push(piece);
      await errors.catchUp();
    }
    lines.end();
    for (const { text, line } of reverseRecords(held ?? [])) {
      screen.line(text, line);
      if (line % LINES_PER_TURN === 0) await (errors.catchUp() ?? yieldIfDue());
    }
  } finally {
    for (const stage of [screen, scanner, duplicates, demuxer]) stage.end();
    for (const line of demuxer.unansweredLines) note(line, "The log has no response with this request's id.");
    if (demuxer.lastUnansweredLine)
      note(demuxer.lastUnansweredLine, "No response follows this request, so it was not checked.");
    if (!demuxer.isEmpty) notes.report(sink);
  }
  left.secrets = demuxer.secrets.latest;
  if (demuxer.isEmpty) throw new FormatMismatchError(failure);
  for (const error of await errors.end()) addError(sink, error, { otherSecrets: left.secrets });
}

/** The members of an event whose start is cut off could be taken for a response of their own. */
function startsInsideEvent(head: string): boolean {
  const first = /^(.*\})\s*\n(?:data|event):/.exec(head)?.[1] ?? "";
  return !first.includes("data:") && first.split("}").length > first.split("{").length;
}

function isNewRequest({ request, origin }: PastedRequest, earlier: Leftovers["requests"]): boolean {
  return (
    Boolean(request.body) &&
    request.body !== earlier.at(-1)?.request.body &&
    (origin === "log" || isApiRequest(request))
  );
}

/** Each reason is told once, at its first line. */
class Notes {
  private readonly reasons = new Map<string, { first: number; last: number; count: number }>();

  add(line: number, reason: string): void {
    const known = this.reasons.get(reason);
    if (!known) this.reasons.set(reason, { first: line, last: line, count: 1 });
    else if (line !== known.last) Object.assign(known, { last: line, count: known.count + 1 });
  }

  report(sink: TraceSink): void {
    for (const [reason, { first, last, count }] of [...this.reasons].sort(([, a], [, b]) => a.first - b.first)) {
      sink.skip(first, count > 1 ? `${reason} (${pluralize(count, "time")}, up to line ${last})` : reason);
    }
  }
}
