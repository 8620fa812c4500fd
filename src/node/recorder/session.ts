import type { Inspection } from "../../core/inspection";
import { redactFreeText } from "../../core/redact/policy";
import { LiveTrace } from "../../core/trace/live";
import { describeError } from "../../core/util/errors";
import { truncate } from "../../core/util/words";
import type { TraceWriter } from "../trace-writer";

/** Each distinct problem is reported once, up to this number of problems. */
const MAX_MESSAGES = 20;

export interface SessionOptions {
  writer: TraceWriter;
  inspection: Inspection;
  onEnd?(id: number): void;
  onChange?(): void;
  /** Storing or analysis failed. Traffic is still forwarded. */
  onProblem(message: string): void;
  /** Something that the user should know, though the recorder itself works. */
  onNotice?(message: string): void;
}

/** One run of the recorder. Records are stored immediately, and analysed after the current bytes are forwarded. */
export class RecordingSession {
  readonly trace: LiveTrace;
  /** How many POSTs went to each route that is not recorded. */
  readonly unrecorded = new Map<string, number>();
  private readonly steps: (() => void)[] = [];
  private readonly reported = new Set<string>();

  constructor(private readonly options: SessionOptions) {
    const { inspection, writer } = options;
    const report = (_: number, reason: string): void => this.report(reason);
    this.trace = new LiveTrace(
      { open: (start) => inspection.open(start), skip: report, fail: report },
      {
        writer,
        schedule: (step) => this.steps.push(step) === 1 && setImmediate(() => this.flush()),
        onRecord: (type, id) => type === "end" && options.onEnd?.(id),
      },
    );
  }

  /** Runs the analysis that is due. */
  flush(): void {
    for (const step of this.steps.splice(0)) this.guard(step);
    const { writer, onChange } = this.options;
    if (writer.failure) this.report(writer.failure);
    if (onChange) this.guard(onChange);
  }

  /** Runs a step whose failure must not affect the traffic. */
  guard(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.report(`An exchange could not be recorded in full. ${describeError(error)}`);
    }
  }

  notify(message: string): void {
    if (this.isNew(message)) this.options.onNotice?.(message);
  }

  countUnrecorded(path: string): void {
    const named = redactFreeText(truncate(path.replace(/\?.*/s, ""), 200));
    const route = this.unrecorded.has(named) || this.unrecorded.size < MAX_MESSAGES ? named : "other routes";
    const count = this.unrecorded.get(route) ?? 0;
    this.unrecorded.set(route, count + 1);
    if (count === 0)
      this.options.onNotice?.(
        `POST ${route} is forwarded but not recorded, because Deltascope does not support that API.`,
      );
  }

  private report(problem: string): void {
    if (this.isNew(problem)) this.options.onProblem(problem);
  }

  private isNew(message: string): boolean {
    if (this.reported.has(message)) return false;
    if (this.reported.size >= MAX_MESSAGES && message !== this.options.writer.failure) return false;
    this.reported.add(message);
    return true;
  }
}
