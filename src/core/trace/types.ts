export type Header = [name: string, value: string];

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

export interface RequestRecord {
  method?: string;
  url?: string;
  headers?: Header[];
  body?: string;
}

export interface ResponseHead {
  status: number;
  headers: Header[];
  /** Milliseconds after the request was sent, where recorded. */
  time?: number;
}

/** One event of a stream, or a whole unary body. */
export interface Frame {
  framing: "sse" | "json";
  data: string;
  /** The SSE `event:` field. */
  name: string;
  /** Lines of an SSE block that the standard tells clients to ignore. */
  stray: string;
  /** Where the frame's bytes lie in `ExchangeStart.body`. */
  offset: number;
  length: number;
  /** The line of the trace file that shows it, from 1. */
  line: number;
  /** Milliseconds after the request was sent; NaN where not recorded. */
  time: number;
  invalidUtf8: boolean;
}

/** A frame of one JSON text, for forms that keep no SSE framing. */
export function jsonFrame(data: string, offset: number, length: number, line: number): Frame {
  return { framing: "json", data, name: "", stray: "", offset, length, line, time: Number.NaN, invalidUtf8: false };
}

export interface Ending {
  /** `unrecorded`: the recording stopped, and the answer may have gone on. */
  outcome: "complete" | "cancelled" | "failed" | "unrecorded";
  /** Why it failed. */
  message?: string;
  time?: number;
}

/** Bytes that can be read again when a frame is looked at. */
export interface ByteRanges {
  read(offset: number, length: number): Promise<Buffer>;
}

/** What one read from the network brought, and when: milliseconds after the request was sent. */
export interface NetworkRead {
  time: number;
  bytes: Buffer;
}

/** A trace file, a paste or standard input. */
export interface Source extends ByteRanges {
  name: string;
  size: number;
  /** It is known to lack its end, as a damaged gzip file does. */
  isCut?: boolean;
  /** Reads from the start, giving the event loop a turn between pieces. The next piece may overwrite the last. */
  pieces(): AsyncIterable<Buffer>;
}

/** What a container knows of an exchange before its answer. Credentials are masked downstream. */
export interface ExchangeStart {
  body: ByteRanges;
  /** The body as it crossed the network, still compressed if it was, where the container kept that. */
  reads?: () => AsyncIterable<NetworkRead>;
  /** The container marks where answers end. Otherwise streams may follow one another, and their payloads tell. */
  delimited: boolean;
  lost: readonly Loss[];
  /** Where the exchange begins in the trace file. */
  line: number;
  request?: RequestRecord;
  /** ISO 8601. */
  startedAt?: string;
  /** The model's context length in tokens, where the server told it. */
  contextLength?: number;
  /** The body is only text that a model wrote, wrapped as a legacy completion. */
  rawModelText?: true;
  /** Reads this exchange once more, so that a large file's exchanges need not all stay in memory. */
  reread?: (sink: TraceSink) => Promise<void>;
}

export interface ExchangeSink {
  respond(head: ResponseHead): void;
  frame(frame: Frame): void;
  /** For a loss that shows only part-way, such as an elision. */
  lose(loss: Loss): void;
  end(ending: Ending): void;
}

/** Exchanges may be open at once, and their frames interleaved. */
export interface TraceSink {
  open(start: ExchangeStart): ExchangeSink;
  /** Tells the user of something that was passed over. */
  skip(line: number, reason: string): void;
}

/** Thrown by an importer that finds, part-way, that the file is not its own. All that it gave is dropped. */
export class OtherForm extends Error {
  /** `reason` is told to the user if no other importer can read the file either. */
  constructor(readonly reason?: string) {
    super(reason);
  }
}

/** One form of trace. */
export interface Importer {
  /** As the user is told it: "Read as ...". */
  form: string;
  /** Judges by the first part of the text alone. */
  claims(head: string): boolean;
  read(source: Source, sink: TraceSink): Promise<void>;
}
