import type { TraceRecord } from "../trace/records";
import type { Ending, NetworkRead, RequestRecord, ResponseHead } from "../trace/types";
import { messageOf } from "../util/errors";
import { counted } from "../util/words";
import { EchoFilter, secretsOf, without } from "./echoes";

/** Milliseconds since it was started, to a hundredth. */
export function stopwatch(): () => number {
  const start = performance.now();
  return () => Math.round((performance.now() - start) * 100) / 100;
}

export function cutAfter(bytes: number): Ending {
  return { outcome: "failed", message: `The connection was cut after ${counted(bytes, "byte")}.` };
}

/** Turns what happens to one exchange on the network into records, less the credentials that its bodies quote. */
export class Tap {
  /** The records have ended, if need be before the exchange has. */
  ended = false;
  private filter: EchoFilter | undefined;

  constructor(
    private readonly request: RequestRecord & { startedAt: string; contextLength?: number },
    private readonly onRecord: (record: TraceRecord) => void,
  ) {
    const body = request.body && without(secretsOf(request, "inAnswer"), request.body);
    onRecord({ type: "request", ...request, body });
  }

  respond(head: ResponseHead): void {
    this.filter = new EchoFilter(this.request, head, (read) => this.onRecord({ type: "read", ...read }));
    this.onRecord({ type: "response", ...head, headers: this.filter.headers });
  }

  read(read: NetworkRead): void {
    this.attempt(read.time, () => this.filter?.push(read));
  }

  end(ending: Ending): void {
    this.attempt(ending.time, () => this.filter?.end());
    this.finish(ending);
  }

  private attempt(time: number | undefined, step: () => void): void {
    try {
      if (!this.ended) step();
    } catch (error) {
      this.finish({ time, outcome: "unrecorded", message: messageOf(error) });
    }
  }

  private finish(ending: Ending): void {
    if (this.ended) return;
    this.ended = true;
    this.onRecord({ type: "end", ...ending });
  }
}
