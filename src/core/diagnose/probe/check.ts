import type { Choice } from "../../exchange/choice";
import type { Exchange } from "../../exchange/exchange";
import type { JsonObject } from "../../json/values";

export type Status = "pass" | "fail" | "unsupported" | "inconclusive";

export interface Outcome {
  status: Status;
  explanation: string;
}

/** What a check may know of the server, and of the checks before it. */
export interface Context {
  /** The members that limit a chat answer. By default they leave a model room to reason and then answer. */
  limit(tokens?: number): JsonObject;
  /** The members that pin sampling, where the server allows that. */
  greedy: JsonObject;
  /** Tokens enough to reason and then answer. */
  room: number;
  earlier(id: string): Exchange | undefined;
}

export interface Check {
  id: string;
  title: string;
  /** The request, less its model. */
  body(context: Context): JsonObject;
  /** Judges an answer in which the rules found nothing. */
  judge(choice: Choice, exchange: Exchange, context: Context): Outcome;
  /** Judges an HTTP error, for a request that is meant to get one. */
  judgeRefusal?(exchange: Exchange): Promise<Outcome>;
  /** Rules that a faulty server breaks in every answer. They fail this check, and not all the others too. */
  owns?: readonly string[];
  /** Rules that this request may set off on a sound server. */
  excuses?: readonly string[];
}

export const pass = (explanation: string): Outcome => ({ status: "pass", explanation });
export const fail = (explanation: string): Outcome => ({ status: "fail", explanation });
export const unsupported = (explanation: string): Outcome => ({ status: "unsupported", explanation });
export const inconclusive = (explanation: string): Outcome => ({ status: "inconclusive", explanation });

export const STREAMED = { stream: true, stream_options: { include_usage: true } };

/** A check in both forms, as servers take different code paths for them. */
export function streamedAndUnary(check: (suffix: string) => Check): Check[] {
  const [streamed, unary] = [check(""), check("-unary")];
  return [
    {
      ...streamed,
      title: `${streamed.title}, streamed`,
      body: (context) => ({ ...streamed.body(context), ...STREAMED }),
    },
    { ...unary, title: `${unary.title}, unary`, owns: [] },
  ];
}
