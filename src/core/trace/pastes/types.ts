import type { Api, Fragment, PayloadInfo } from "../../apis/adapter";
import type { Frame, RequestRecord, ResponseHead } from "../../http";
import type { Parsed } from "../../json/sharing-parser";
import type { JsonObject } from "../../json/values";
import type { Ending, Loss } from "../types";

export type Shape =
  /** A piece of a stream, or a unary answer, in its envelope. */
  | "chunk"
  | "whole"
  /** The same with the envelope missing. `unsure` has a role and text, as either may. */
  | "delta"
  | "message"
  | "unsure"
  | "error"
  /** Data that a server sent, and that is none of these. */
  | "other"
  | "broken"
  | "done";

/** What becomes one frame. */
export interface Payload extends Pick<Frame, "framing" | "name" | "data" | "line"> {
  kind: "payload";
  shape: Shape;
  /** Undefined for what is no response or piece of one. */
  api?: Api;
  info: PayloadInfo;
  value: JsonObject;
  fragment?: Fragment;
  /** The words before it on its line, which tell one logging statement from another. */
  label: string;
  /** The id that a log gives the request. */
  requestId: string | undefined;
  isFromHistory: boolean;
  lost: readonly Loss[];
}

/** What a paste holds, in order. */
export type PasteItem =
  | Payload
  /** `command` is what was typed, `wire` what curl -v shows of it, and `log` a body that a program printed. */
  | {
      kind: "request";
      line: number;
      origin: "command" | "wire" | "log";
      request: RequestRecord;
      requestId?: string;
      /** The body, parsed, until its credentials have been noted. */
      value?: JsonObject;
      /** A long body, made of parts that earlier requests had too. It takes next to no memory. */
      shared?: Parsed<JsonObject>;
    }
  | { kind: "head"; line: number; head: ResponseHead }
  /** curl's own word on how the answer ended. */
  | { kind: "exit"; ending: Ending }
  /** Something is left out, or cannot be read. */
  | { kind: "gap"; damage?: { line: number; cause: string } };

/** What a paste without a response holds, for the importers that are tried next. */
export interface Leftovers {
  /** The last requests, with the lines that each takes. */
  requests: { request: RequestRecord; line: number; lastLine: number; isRequestCut?: boolean }[];
  /** The credentials of its requests. */
  secrets?: readonly string[];
  /** It has a response that cannot be read. */
  isDamaged?: boolean;
}

export interface PasteSink {
  add(item: PasteItem): void;
  /** Tells the user of something passed over. The reason must not quote the paste, which may hold credentials. */
  note(line: number, reason: string): void;
  /** The line holds nothing of use. */
  passOver(line: number): void;
  /** The items that follow are from inside this printed value, until the next call. */
  setRecord(source: string | undefined): void;
}

/** Takes the content of a string, which has to be read as a paste of its own. */
export type Unquote = (piece: string | Uint8Array, line: number) => void;

/** Something that spans lines. */
export interface PasteBlock {
  /** Undefined while the block goes on. After that, what is left of the line. */
  take(text: string, line: number): string | undefined;
  /** The paste ends inside the block. */
  end(): void;
}
