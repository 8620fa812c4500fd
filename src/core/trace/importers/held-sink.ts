import { NoTraceError } from "../../util/errors";
import { yieldIfDue } from "../../util/event-loop";
import { type ExchangeSink, type ExchangeStart, FormatMismatchError, type TraceSink } from "../types";

type Complete = (start: ExchangeStart) => ExchangeStart;

/** Holds what an importer reads from a part of a short text, until it is known to be wanted. */
export class HeldSink implements TraceSink {
  readonly starts: ExchangeStart[] = [];
  private readonly calls: ((sink: TraceSink, linesBefore: number, complete: Complete) => void)[] = [];

  /** `form` is the importer's. */
  constructor(readonly form?: string) {}

  open(start: ExchangeStart): ExchangeSink {
    const { calls } = this;
    let exchange: ExchangeSink;
    calls.push((sink, linesBefore, complete) => {
      exchange = sink.open({ ...complete(start), line: start.line + linesBefore });
    });
    return {
      id: this.starts.push(start) - 1,
      respond: (head) => calls.push(() => exchange.respond(head)),
      frame: (frame) => calls.push((_, linesBefore) => exchange.frame({ ...frame, line: frame.line + linesBefore })),
      readRun() {},
      readEscaped: () => 0,
      lose: (loss) => calls.push(() => exchange.lose(loss)),
      end: (ending) => calls.push(() => exchange.end(ending)),
    };
  }

  /** Line 0 stands for the text as a whole. */
  skip(line: number, reason: string): void {
    this.calls.push((sink, linesBefore) => sink.skip(line && line + linesBefore, reason));
  }

  fail(line: number, reason: string): void {
    this.calls.push((sink, linesBefore) => sink.fail(line && line + linesBefore, reason));
  }

  /** `complete` adds to each exchange what the rest of the text shows. */
  passTo(sink: TraceSink, linesBefore: number, complete: Complete): void {
    for (const call of this.calls) call(sink, linesBefore, complete);
  }
}

/** Undefined if the text is not the importer's. */
export async function tryReading(
  read: (sink: TraceSink) => Promise<void>,
  form?: string,
): Promise<HeldSink | undefined> {
  await yieldIfDue();
  const held = new HeldSink(form);
  try {
    await read(held);
    return held;
  } catch (error) {
    if (error instanceof FormatMismatchError || error instanceof NoTraceError) return undefined;
    throw error;
  }
}
