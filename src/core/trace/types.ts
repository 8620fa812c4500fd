import type { ToolDefinition } from "../apis/tools";
import type { Frame, RequestRecord, ResponseHead } from "../http";
import type { JsonObject } from "../json/values";
import type { Redactor } from "../redact/redactor";
import type { LineWindow } from "./lines";

/** What a form of trace does not keep. A rule that needs it stays silent, so the server is not blamed. */
export type Loss =
  /** Blank lines, `[DONE]`, and whether the answer was streamed. */
  | "framing"
  /** All around the deltas: ids, choice indexes, finish_reason, usage. */
  | "envelope"
  | "times"
  | "request"
  /** The trace may stop before the answer did. */
  | "ending"
  /** Events were left out, at the start or in the middle. */
  | "events"
  /** The recorder garbled characters beyond ASCII. */
  | "characters";

export interface Ending {
  /** `unrecorded`: the recording stopped, and the answer may have gone on. */
  outcome: "complete" | "cancelled" | "failed" | "unrecorded";
  /** Why it failed. */
  message?: string;
  time?: number;
}

/** Bytes that can be read again when a frame is looked at. */
export interface ByteRanges {
  read(offset: number, length: number): Promise<Uint8Array>;
}

/** What one read from the network brought, and when: milliseconds after the request was sent. */
export interface NetworkRead {
  time: number;
  bytes: Uint8Array;
  /** The body is compressed, but from this read on it is given decompressed, because it had to be redacted. */
  isDecompressed?: boolean;
}

/** A trace file, a paste or standard input. */
export interface Source extends ByteRanges {
  name: string;
  size: number;
  /** It is known to lack its end, as a damaged gzip file does. */
  isTruncated?: boolean;
  /** Reads from the start, giving the event loop a turn between pieces. The next piece may overwrite the last. */
  pieces(): AsyncIterable<Uint8Array>;
}

/** What a container knows of an exchange before its answer. Credentials are masked downstream. */
export interface ExchangeStart {
  body: ByteRanges;
  /** The body as it crossed the network, still compressed if it was, where the container kept that. */
  reads?: () => AsyncIterable<NetworkRead> | undefined;
  /** Given where the request and the body have been redacted already. */
  redactor?: Redactor;
  /** The credentials of other requests in a log, where a response may belong to any of them. */
  otherSecrets?: readonly string[];
  /** The server's answer to the CORS preflight that came before the request. */
  preflight?: ResponseHead;
  /** Why the request's body is missing, if it was sent and could not be kept. */
  bodyError?: string;
  /** The container marks where answers end. Otherwise streams may follow one another, and their payloads tell. */
  delimited: boolean;
  lost: readonly Loss[];
  /** Where the exchange begins in the trace file. */
  line: number;
  request?: RequestRecord;
  /** The request's body, where the container has parsed it already. */
  parsedBody?: JsonObject;
  /** The tools that a paste shows apart from any request. They may be only some of those that were offered. */
  pastedTools?: ToolDefinition[];
  /** ISO 8601. */
  startedAt?: string;
  /** The model's context length in tokens, where the server told it. */
  contextLength?: number;
  /** The body is only text that a model wrote, wrapped as a legacy completion. */
  rawModelText?: true;
  /** There is no response, but only this error message, as it was pasted. */
  errorText?: string;
  /** The text of a short paste that this is the first exchange of. It is not redacted, and must never be shown. */
  copiedText?: string;
  /** A person may have selected the text by hand, and missed its start or its end. */
  mayBeCopy?: boolean;
  /** Messages of the request were left out or cut off in copying. */
  isRequestCut?: boolean;
  /** The message was printed among those of a conversation, so it is as the application stored it. */
  isFromHistory?: boolean;
  /** The text holds no response and no error of an API, but only this. In a folder it does not count as a trace. */
  only?: "request" | "arguments" | "output" | "message" | "log";
  /** Asked when the exchange has ended. Where it gives nothing, the positions of the frames are kept instead. */
  reread?(): Reread | undefined;
}

/** Reads one exchange again from its trace, so that it need not stay in memory. */
export type Reread = (sink: TraceSink) => Promise<void>;

/** A network read that is still the contents of a JSON string, from `start` to `end` of a line in Latin-1. */
export interface EscapedRead {
  text: string;
  start: number;
  end: number;
  line: number;
  time: number;
}

export interface ExchangeSink {
  readonly id: number;
  respond(head: ResponseHead): void;
  frame(frame: Frame): void;
  /** May read events that repeat the last frame straight from the window. Only for a body that has no times. */
  readRun(window: LineWindow): void;
  /** May take a read that is one event like the last frame, at `offset` in the body. Returns its length, or else 0. */
  readEscaped(read: EscapedRead, offset: number): number;
  /** For a loss that shows only part-way, such as an elision. */
  lose(loss: Loss): void;
  end(ending: Ending): void;
}

/** Exchanges may be open at once, and their frames interleaved. */
export interface TraceSink {
  open(start: ExchangeStart): ExchangeSink;
  /** Tells the user of something that was passed over because it is no part of an exchange. */
  skip(line: number, reason: string): void;
  /** Tells the user of something that should have been read and could not be. The trace then cannot pass. */
  fail(line: number, reason: string): void;
}

/** A sink that passes everything on, and adds to the start of each exchange. */
export function completeStarts(sink: TraceSink, complete: (start: ExchangeStart) => ExchangeStart): TraceSink {
  return {
    open: (start) => sink.open(complete(start)),
    skip: (line, reason) => sink.skip(line, reason),
    fail: (line, reason) => sink.fail(line, reason),
  };
}

/** Thrown by an importer that finds, part-way, that the file is not its own. All that it gave is dropped. */
export class FormatMismatchError extends Error {
  /** `reason` is told to the user if no other importer can read the file either. */
  constructor(readonly reason?: string) {
    super(reason);
  }
}

/** One form of trace. */
export interface Importer {
  /** As the user is told it: "Read as ...". Reading may make it more exact. */
  form: string;
  /** Judges by the first part of the text alone. */
  detect(head: string): boolean;
  /** The file is a body's own bytes, so invalid UTF-8 in it is a finding and not an error. */
  isWire?: boolean;
  read(source: Source, sink: TraceSink): Promise<void>;
}
