import { RESPONSE_MEMBER, UNREAD_MEMBER } from "../apis/members";
import type { Frame } from "../http";
import type { Template } from "../json/repeat-parser";
import type { LineWindow } from "../trace/lines";
import type { EscapedRead } from "../trace/types";
import { memoize } from "../util/memo";
import type { ExchangeBuilder } from "./exchange";
import { type Holes, KEY_SEPARATOR, type RunForm, RunPattern } from "./run-pattern";
import type { DeltaTrack } from "./track";

/** How many frames in a row must show the same effect, with different texts, before a template is taken to have it. */
const CONFIRMATIONS = 3;
const MAX_CHANGES = 16;
const PAUSE_EVENTS = 256;
const MAX_LANES = 128;
const EVENT_END = "\n\n".length;

/** The events of a run that have the same key, such as the index of a choice or a call. */
interface Lane {
  key: string;
  track: DeltaTrack;
  lastText: string;
  seen: number;
}

/** What is known of a template. It holds for later exchanges too, since the same server writes them. */
interface Lesson extends Holes {
  isConfirmed: boolean;
}

/** Each is compiled when it is first needed, and is null if there can be none. */
type Patterns = Record<RunForm, RunPattern | null | undefined>;

/**
 * Reads a run of events that each add a text to one track, without decoding them. Nearly all of a stream is such runs.
 * Where a file holds them as bytes, they need no framing either.
 * It learns a run by watching what the usual path does, so it knows nothing of any API.
 */
export class RunReader {
  private template: Template | undefined;
  /** The last frame that took the usual path, if it matched a template. Any other may be large. */
  private sample: Frame | undefined;
  /** By their keys, as they are written. */
  private lanes: Map<string, Lane> | undefined;
  private lastLane: Lane | undefined;
  /** How many events in a row were no part of a run. */
  private changes = 0;
  /** Set while the next event may continue a run. */
  private patterns: Patterns | undefined;

  /** Call it after each frame that took the usual path. `template` is the one that its data matched. */
  observe(frame: Frame, template: Template | undefined, exchange: ExchangeBuilder): void {
    // Some streams have no runs, so they are looked at only now and then.
    if (this.changes >= MAX_CHANGES) {
      if (++this.changes === MAX_CHANGES + PAUSE_EVENTS) this.changes = 0;
      return;
    }
    const isSame = template === this.template && this.resemblesSample(frame);
    if (!isSame) this.forget();
    this.template = template;
    this.sample = template && frame;
    const isLearnt = template !== undefined && frame.stray === "" && this.learn(template, frame.name, exchange);
    this.changes = isSame && isLearnt ? 0 : this.changes + 1;
    if (!isLearnt || this.changes === MAX_CHANGES) this.forget();
  }

  /** Reads a frame if it continues the run, and returns whether it did. */
  readFrame(frame: Frame, exchange: ExchangeBuilder): boolean {
    const pattern = this.getPattern("payload");
    const track = pattern && this.resemblesSample(frame) && this.match(pattern, frame.data, 0);
    if (!track) return false;
    exchange.addFrame(frame);
    exchange.output.append(track, pattern.text);
    return true;
  }

  /** Reads the run that starts at the window's position, if one does, and moves the position past it. */
  readWindow(window: LineWindow, { frames, output }: ExchangeBuilder): void {
    const { text: view, offset } = window;
    const isCrlf = view[window.at - 2] === "\r";
    const pattern = this.getPattern(isCrlf ? "crlf" : "event");
    if (!pattern) return;
    const eventEnd = isCrlf ? 2 * EVENT_END : EVENT_END;
    const lines = this.sample?.name === "" ? 2 : 3;
    let { at, line } = window;
    for (let track = this.match(pattern, view, at); track; track = this.match(pattern, view, at)) {
      output.event = frames.addRepeat(offset + at, pattern.length - eventEnd, line);
      output.append(track, pattern.text);
      at = pattern.end;
      line += lines;
    }
    window.at = at;
    window.line = line;
  }

  /** Reads a read that is one event of the run. Returns its length on the wire, or 0 if it is anything else. */
  readEscaped({ text, start, end, line, time }: EscapedRead, offset: number, exchange: ExchangeBuilder): number {
    const pattern = this.getPattern("escaped");
    const track = pattern && this.match(pattern, text, start);
    if (!track || pattern.end !== end) return 0;
    exchange.output.event = exchange.frames.addRepeat(offset, pattern.length - EVENT_END, line, time);
    exchange.output.append(track, pattern.text);
    exchange.noteEdge((this.sample as Frame).data);
    return pattern.length;
  }

  private resemblesSample({ name, framing, stray, invalidUtf8 }: Frame): boolean {
    return name === this.sample?.name && framing === this.sample.framing && stray === "" && !invalidUtf8;
  }

  private getPattern(form: RunForm): RunPattern | null {
    const { patterns, template, sample } = this;
    if (!patterns || !template || !sample) return null;
    if (patterns[form] === undefined)
      patterns[form] = RunPattern.create(template, lessonOf(template) as Lesson, sample.name, form) ?? null;
    return patterns[form];
  }

  private match(pattern: RunPattern, view: string, at: number): DeltaTrack | undefined {
    if (!pattern.match(view, at)) return undefined;
    if (pattern.key !== this.lastLane?.key) this.lastLane = this.lanes?.get(pattern.key);
    return this.lastLane?.track;
  }

  /** Call it when something other than a frame changes how frames are read. */
  forget(): void {
    this.patterns = this.lanes = this.lastLane = undefined;
  }

  /** Returns whether the latest event did nothing but add the text in its hole to the track that its key stands for. */
  private learn(template: Template, name: string, exchange: ExchangeBuilder): boolean {
    const lesson = lessonOf(template);
    const track = lesson && exchange.stream && exchange.output.onlyTrack;
    if (!track || !isFlawless(exchange, track)) return false;
    const text = track.textOf(track.deltaCount - 1);
    const key = lesson.keys.map((hole) => valueIn(template, hole)).join(KEY_SEPARATOR);
    const lane = this.lanes?.get(key) ?? { key, track, lastText: "", seen: 0 };
    if (valueIn(template, lesson.text) !== text || lane.track !== track) return false;
    if (text !== lane.lastText && ++lane.seen >= CONFIRMATIONS) lesson.isConfirmed = true;
    lane.lastText = text;
    if (lesson.isConfirmed) this.patterns ??= patternsOf(template, name);
    this.lastLane = lane;
    this.lanes ??= new Map();
    return this.lanes.set(key, lane).size <= MAX_LANES;
  }
}

function valueIn({ holes }: Template, at: number): unknown {
  const hole = holes[at];
  return hole?.parent[hole.key];
}

const lessonOf = memoize(
  () => [],
  (template: Template): Lesson | undefined => {
    const nameOf = (at: number): string => template.holes[at]?.key ?? "";
    const read = [...template.holes.keys()].filter((at) => !UNREAD_MEMBER.test(nameOf(at)));
    const keys = read.filter((at) => typeof valueIn(template, at) === "number" || RESPONSE_MEMBER.test(nameOf(at)));
    const [text, ...others] = read.filter((at) => !keys.includes(at));
    return text !== undefined && others.length === 0 ? { text, keys, isConfirmed: false } : undefined;
  },
);

const patternsOf = memoize(
  (_: Template, name: string) => [name],
  (): Patterns => ({ payload: undefined, event: undefined, crlf: undefined, escaped: undefined }),
);

/** Flaws are counted for each event, and so are tokens. */
function isFlawless({ flaws, output }: ExchangeBuilder, { choice: index = -1, source, channel }: DeltaTrack): boolean {
  const choice = output.findChoice(index);
  const call = channel === "arguments" ? choice?.calls[Number(source)] : undefined;
  const isOutput = call !== undefined || choice?.texts.some((each) => each.channel === channel);
  return (
    isOutput === true && choice?.tokenLog.count === 0 && flaws.size + choice.flaws.size + (call?.flaws.size ?? 0) === 0
  );
}
