import type { Culprit } from "../../apis/adapter";
import type { Predicate, Subject } from "../vocabulary";

/** What a message means if it says one of the predicates of one of the subjects. */
export interface Meaning {
  /** Without any, the predicate is enough. */
  of?: readonly Subject[];
  /** Without any, every predicate fits, and a meaning that names its predicates wins. */
  is?: readonly Predicate[];
  /** Holds only where a server rejected the request, or only where none did. */
  when?: "rejected" | "accepted";
  cause: string;
  fix: string;
  /** Only where the words prove it. Otherwise the HTTP status decides, or nothing does. */
  culprit?: Culprit;
  /** Only programs that deal with LLMs say this. */
  isOwn?: true;
}

export const BAD_JSON = ["badJson", "jsonSyntax", "emptyJson", "extraJson", "cutJson", "unparsable"] as const;
export const ABSENT = ["missing", "required", "empty"] as const;
export const CHECK_SCHEMA = 'Check the schema with "deltascope schema FILE --target TARGET".';
export const LOOK_AT_END =
  "Look at the last events of the stream, at the server's log, and at the time-outs of any proxy.";
