/** The keys by which a request finds the response that it continues. */

import { crc32 } from "@exodus/bytes/crc.js";
import type { AssistantMessage, HistoryMessage } from "../apis/request";
import { encodeUtf8 } from "../util/bytes";
import { memoizeByItem } from "../util/memo";
import { normalize } from "./changes";

/** Shorter ids, and those that count, such as `call_0` or `functions.read:1`, recur in other conversations. */
const UNIQUE_ID = /^[\w-]{16,}$/;
/** A response this long does not recur by chance. */
export const DISTINCTIVE_LENGTH = 200;

const checksumOfText = (text: string): number => crc32(encodeUtf8(text));
const checksumOfInput = memoizeByItem(({ text }: { text: string }) => checksumOfText(text));

/** A history's messages from users and tools. What the client makes of the model's is the very thing in question. */
export class Inputs {
  /** The history without its instructions, which clients rewrite freely. */
  readonly messages: HistoryMessage[];
  /** For each input: the index after it in `messages`, its checksum, and the checksum of all inputs up to it. */
  private readonly ends: number[] = [];
  private readonly own: number[] = [];
  private readonly running: number[] = [];

  constructor(history: readonly HistoryMessage[]) {
    this.messages = history.filter(({ role }) => role !== "system");
    let running = 0;
    for (let at = 0; at < this.messages.length; at++) {
      const message = this.messages[at] as HistoryMessage;
      if (message.role === "assistant") continue;
      const own = checksumOfInput(message);
      running = (Math.imul(running, 31) + own + message.text.length) | 0;
      this.ends.push(at + 1);
      this.own.push(own);
      this.running.push(running);
    }
  }

  get count(): number {
    return this.ends.length;
  }

  /** The messages after an input, up to and including a later one. */
  after(input: number, upTo = this.count): HistoryMessage[] {
    return this.messages.slice(this.ends[input], this.ends[upTo]);
  }

  /** The history up to an input, which is where an earlier request may have ended. */
  prefix(input = this.count - 1): Prefix {
    return { all: `${input} ${this.running[input]}`, last: `${this.own[input]}`, first: `${input} ${this.own[0]}` };
  }
}

/** Fingerprints of a history: all of it, its last input, and its first input with its length. */
export interface Prefix {
  all: string;
  last: string;
  first: string;
}

/**
 * The keys of a response after a history, the surest first. Retries share a history, so the response itself tells
 * which one was continued. The `loose` keys still match after old messages were pruned or compacted.
 */
export function keysOf({ content, calls }: AssistantMessage, prefix?: Prefix): { exact: string[]; loose: string[] } {
  const id = calls[0]?.id ?? "";
  const byId = UNIQUE_ID.test(id) ? [`call ${id}`] : [];
  if (!prefix) return { exact: byId, loose: [] };
  const text = normalize(content + calls.map((call) => call.name + call.arguments).join(""));
  const words = checksumOfText(text);
  const { all, last, first } = prefix;
  const loose = [`first ${first} ${words} ${id}`, `last ${last} ${words} ${id}`];
  if (text.length >= DISTINCTIVE_LENGTH) loose.push(`said ${words}`);
  return {
    exact: [`${all} ${words} ${id}`, ...byId, `${all} ${words}`, `${all} call ${id}`, all],
    loose: text === "" ? [] : loose,
  };
}
