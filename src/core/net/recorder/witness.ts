import { decodedBody } from "../../trace/decoder";
import { MEBIBYTE } from "../../trace/lines";
import type { TraceRecord } from "../../trace/records";
import type { Ending, Header, ResponseHead } from "../../trace/types";
import { messageOf } from "../../util/errors";
import { stopwatch, Tap } from "../tap";
import type { Witness } from "./forward";

const MAX_REQUEST_BYTES = 128 * MEBIBYTE;

/** Where the work on an exchange is done: away from its traffic, which no failure there may touch. */
export interface Backstage {
  /** Steps run in order. */
  later(step: () => void): void;
  nextExchange(): (record: TraceRecord) => void;
  report(problem: string): void;
}

/** Notes the time of each step of an exchange at once, and leaves all else for later. */
export class RecordingWitness implements Witness {
  private readonly startedAt = new Date();
  private readonly now = stopwatch();
  private readonly uploads: Buffer[] = [];
  private uploadSize = 0;
  private opened = false;
  private tap: Tap | undefined;

  constructor(
    private readonly url: string,
    private readonly headers: Header[],
    private readonly backstage: Backstage,
  ) {}

  upload(bytes: Buffer): void {
    this.uploadSize += bytes.length;
    if (!this.opened && this.uploadSize <= MAX_REQUEST_BYTES) this.uploads.push(bytes);
  }

  /** An answer or a failure may come before the upload's end, so every step starts with this. */
  uploaded(): void {
    if (this.opened) return;
    this.opened = true;
    this.backstage.later(() => {
      const { url, headers, startedAt } = this;
      const request = { startedAt: startedAt.toISOString(), method: "POST", url, headers, body: this.takeBody() };
      this.tap = new Tap(request, this.backstage.nextExchange());
    });
  }

  respond(head: ResponseHead): void {
    this.note((tap, time) => tap.respond({ time, ...head }));
  }

  read(bytes: Buffer): void {
    this.note((tap, time) => tap.read({ time, bytes }));
  }

  end(ending: Ending): void {
    this.note((tap, time) => tap.end({ time, ...ending }));
  }

  private note(step: (tap: Tap, time: number) => void): void {
    const time = this.now();
    this.uploaded();
    this.backstage.later(() => this.tap && step(this.tap, time));
  }

  private takeBody(): string | undefined {
    const bytes = Buffer.concat(this.uploads.splice(0));
    let reason = `It is over ${MAX_REQUEST_BYTES / MEBIBYTE} MiB, which is the limit.`;
    try {
      if (this.uploadSize <= MAX_REQUEST_BYTES) return decodedBody(bytes, this.headers);
    } catch (error) {
      reason = messageOf(error);
    }
    this.backstage.report(`A request's body was passed on, but not stored. ${reason}`);
    return undefined;
  }
}
