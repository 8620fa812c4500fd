import type { Header, ResponseHead } from "../../core/http";
import type { ExchangeCapture } from "../../core/trace/capture";
import { decodeBody } from "../../core/trace/decompress";
import { MAX_REQUEST_BYTES } from "../../core/trace/lines";
import type { LiveRequest } from "../../core/trace/live";
import type { Ending } from "../../core/trace/types";
import { describeError } from "../../core/util/errors";
import { formatSize } from "../../core/util/words";
import { startStopwatch } from "../http";
import type { RecordingSession } from "./session";

/** Records one proxied exchange. Each step is stored before the recorder passes it on, and never throws. */
export class ProxyObserver {
  private readonly startedAt = new Date();
  private readonly now = startStopwatch();
  private readonly uploads: Buffer[] = [];
  private uploadSize = 0;
  private isOpen = false;
  private capture: ExchangeCapture | undefined;

  constructor(
    private readonly request: LiveRequest & { headers: Header[] },
    private readonly session: RecordingSession,
  ) {}

  upload(bytes: Buffer): void {
    this.uploadSize += bytes.length;
    if (!this.isOpen && this.uploadSize <= MAX_REQUEST_BYTES) this.uploads.push(bytes);
  }

  /** A response or a failure may come before the upload's end, so every step starts with this. */
  open(): void {
    if (this.isOpen) return;
    this.isOpen = true;
    this.session.guard(() => {
      this.capture = this.session.trace.open({
        startedAt: this.startedAt.toISOString(),
        ...this.request,
        ...this.takeBody(),
      });
    });
  }

  respond(head: ResponseHead): void {
    this.record((time) => this.capture?.respond({ time, ...head }));
  }

  read(bytes: Buffer): void {
    this.record((time) => this.capture?.read({ time, bytes }));
  }

  /** Only the first call counts. */
  end(ending: Ending): void {
    this.record((time) => this.capture?.end({ time, ...ending }));
  }

  private record(step: (time: number) => void): void {
    const time = this.now();
    this.open();
    this.session.guard(() => step(time));
  }

  private takeBody(): Pick<LiveRequest, "body" | "bodyError"> {
    const bytes = Buffer.concat(this.uploads.splice(0));
    if (this.uploadSize > MAX_REQUEST_BYTES)
      return { bodyError: `It is larger than the limit of ${formatSize(MAX_REQUEST_BYTES)}.` };
    try {
      return { body: decodeBody(bytes, this.request.headers) };
    } catch (error) {
      return { bodyError: describeError(error) };
    }
  }
}
