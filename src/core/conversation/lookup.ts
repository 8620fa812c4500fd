/** The keys by which a request finds the response that it continues. */

import type { AssistantMessage, HistoryMessage } from "../apis/request";
import { memoizeShared } from "../json/sharing-parser";
import { hashText } from "../util/words";
import { normalize } from "./changes";

/** Shorter ids, and those that count, such as `call_0` or `functions.read:1`, recur in other conversations. */
const UNIQUE_ID = /^[\w-]{16,}$/;
/** A response this long does not recur by chance. */
export const DISTINCTIVE_LENGTH = 200;

const checksumOfInput = memoizeShared(({ text }: { text: string }) => hashText(text));

const checksumWithoutDigits = memoizeShared(({ text }: { text: string }) => hashText(text, true));

/** A history's messages from users and tools. What the client makes of the model's is the very thing in question. */
export class Inputs {
  /** The history without its instructions, which clients rewrite freely. */
  readonly messages: HistoryMessage[];
  /** For each input: the index after it in `messages`, its checksum, and the checksum of all inputs up to it. */
  private readonly ends: number[] = [];
  private readonly own: number[] = [];
  private readonly running: number[] = [];
  /** For each input, how many turns of the model come before it. */
  private readonly turns: number[] = [];
  private readonly instructions: number;
  private readonly first: number;

  constructor(history: readonly HistoryMessage[]) {
    this.messages = history.filter(({ role }) => role !== "system");
    const [opening] = history;
    this.instructions = opening?.role === "system" ? checksumOfInput(opening) : 0;
    const first = this.messages.find((message) => message.role !== "assistant");
    this.first = first ? checksumWithoutDigits(first) : 0;
    let running = 0;
    for (let at = 0; at < this.messages.length; at++) {
      const message = this.messages[at] as HistoryMessage;
      if (message.role === "assistant") continue;
      const own = checksumOfInput(message);
      running = (Math.imul(running, 31) + own + message.text.length) | 0;
      this.turns.push((this.turns.at(-1) ?? 0) + (at > (this.ends.at(-1) ?? 0) ? 1 : 0));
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
    return {
      all: `${input} ${this.running[input]}`,
      turns: this.turns[input],
      last: this.own[input],
      first: this.first,
      instructions: this.instructions,
    };
  }
}

/** Fingerprints of a history up to one of its inputs. */
export interface Prefix {
  /** Of all inputs. */
  all: string;
  turns: number | undefined;
  last: number | undefined;
  /** Of the first input, whatever its clock says. */
  first: number;
  instructions: number;
}

/** The keys of a response after a history, in groups from the surest to the least sure. */
export interface Keys {
  /** The same history and the same response. Retries share a history, so the response tells which one was continued. */
  exact: string[];
  /** The same response, after a history that was pruned, compacted or otherwise edited. */
  byResponse: string[];
  /** The same history, with a response that the client has changed. */
  byHistory: string[];
}

export function keysOf({ content, calls }: AssistantMessage, prefix?: Prefix): Keys {
  const id = calls[0]?.id ?? "";
  const byId = UNIQUE_ID.test(id) ? [`call ${id}`] : [];
  if (!prefix) return { exact: byId, byResponse: [], byHistory: [] };
  const text = normalize(content + calls.map((call) => call.name + call.arguments).join(""));
  const said = `${hashText(text)} ${id}`;
  const { all, turns, last, first, instructions } = prefix;
  const byResponse =
    text === "" ? [] : [`first ${first} ${turns} ${said}`, `last ${last} ${said}`, `first ${first} ${said}`];
  if (text.length >= DISTINCTIVE_LENGTH) byResponse.push(said);
  return {
    exact: [`${all} ${instructions} ${said}`, `${all} ${said}`, ...byId],
    byResponse,
    byHistory: id === "" ? [all] : [`${all} ${hashText(text)} `, `${all} call ${id}`, all],
  };
}
