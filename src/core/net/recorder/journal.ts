import type { Exchange } from "../../exchange/exchange";
import type { Inspection } from "../../inspection";
import { LiveTrace } from "../../trace/live";
import type { TraceRecord } from "../../trace/records";
import type { TraceWriter } from "../../trace/writer";
import { messageOf } from "../../util/errors";
import { counted } from "../../util/words";
import type { Backstage } from "./witness";

/** A fault that repeats on every exchange is told once, and many different ones only so often. */
const MAX_PROBLEMS_TOLD = 20;

export interface JournalOptions {
  writer: TraceWriter;
  inspection: Inspection;
  /** About how much memory ended exchanges may take. Past it, the oldest leave the inspection and are only in the file. */
  keptBytes: number;
  onEnd?(exchange: Exchange): void;
  onChange?(): void;
  /** Storing or analysing failed. The traffic goes on. */
  onProblem(message: string): void;
}

/** Stores and analyses the recorder's exchanges, once the bytes of the moment are on their way. */
export class Journal implements Backstage {
  private readonly steps: (() => void)[] = [];
  private readonly told = new Set<string>();
  private readonly trace: LiveTrace;
  private weight = 0;

  constructor(private readonly options: JournalOptions) {
    this.trace = new LiveTrace(
      { open: (start) => options.inspection.open(start), skip: (_, reason) => this.report(reason) },
      options.writer,
    );
  }

  later(step: () => void): void {
    if (this.steps.push(step) === 1) setImmediate(() => this.catchUp());
  }

  catchUp(): void {
    for (const step of this.steps.splice(0)) this.surviving(step);
    const { writer, onChange } = this.options;
    if (writer.failure) this.report(writer.failure);
    if (onChange) this.surviving(onChange);
  }

  nextExchange(): (record: TraceRecord) => void {
    const take = this.trace.nextExchange();
    let exchange: Exchange | undefined;
    return (record) =>
      this.surviving(() => {
        take(record);
        if (record.type === "request") exchange = this.options.inspection.exchanges.at(-1);
        if (record.type === "end" && exchange) this.settle(exchange);
      });
  }

  report(problem: string): void {
    if (this.told.has(problem) || (this.told.size >= MAX_PROBLEMS_TOLD && problem !== this.options.writer.failure))
      return;
    this.told.add(problem);
    this.options.onProblem(problem);
  }

  private settle(ended: Exchange): void {
    const { inspection, keptBytes, onEnd } = this.options;
    this.weight += weightOf(ended);
    if (this.weight > keptBytes) {
      // Half at once, so that a list of exchanges seldom shifts under its reader.
      const all = inspection.exchanges.splice(0);
      for (const exchange of all) {
        if (exchange.ending && this.weight > keptBytes / 2) this.weight -= weightOf(exchange);
        else inspection.exchanges.push(exchange);
      }
      const dropped = counted(all.length - inspection.exchanges.length, "earlier exchange");
      inspection.skip(0, `To save memory, ${dropped} left this list. Open the file to see them all.`);
    }
    onEnd?.(ended);
  }

  private surviving(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.report(`An exchange could not be analysed: ${messageOf(error)}`);
    }
  }
}

/** The request is held as text and parsed; the answer as text, with an index of its events. */
function weightOf({ sent, answer, frames }: Exchange): number {
  const text = answer.lanes.reduce((length, lane) => length + lane.text.length, 0);
  return 16_000 + 3 * (sent?.body?.length ?? 0) + 2 * text + 64 * frames.count;
}
