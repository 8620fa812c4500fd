import type { Exchange } from "../../exchange/model";
import { failureOf } from "../connection";
import type { Fault } from "../faults";
import { type Check, type Context, fail, inconclusive, type Outcome, unsupported } from "./check";

const NO_ROUTE = new Set([404, 405, 501]);
const REJECTED = new Set([400, 422]);
/** A key, a quota or a busy moment: they say nothing of how the server would have answered. */
const NOT_SERVED = new Set([401, 402, 403, 408, 429, 502, 503, 504]);
/** llama.cpp says this with a 500, and some servers inside a stream. */
const LACKS_FEATURE = /not (yet )?(supported|implemented)|unsupported|does not support|requires --/i;

/** `faults` are those that count against this check. */
export async function outcomeOf(
  check: Check,
  exchange: Exchange,
  faults: readonly Fault[],
  context: Context,
): Promise<Outcome> {
  const failure = failureOf(exchange);
  if (failure !== undefined) return judgeFailure(check, exchange, failure);
  const fault = faults.find(({ culprit }) => culprit === "server");
  if (fault) return fail(fault.message);
  const [doubt] = faults;
  if (doubt) return inconclusive(`${doubt.message} That may be the model's doing.`);
  const [choice] = exchange.answer.choices;
  return choice ? check.judge(choice, exchange, context) : fail("The answer has no choice.");
}

function judgeFailure(check: Check, exchange: Exchange, failure: string): Outcome | Promise<Outcome> {
  const status = exchange.response?.status ?? 0;
  if (NO_ROUTE.has(status)) return unsupported(failure);
  if (NOT_SERVED.has(status) || (status >= 300 && status < 400)) return inconclusive(failure);
  if (check.judgeRefusal) return check.judgeRefusal(exchange);
  return REJECTED.has(status) || LACKS_FEATURE.test(failure) ? unsupported(failure) : fail(failure);
}
