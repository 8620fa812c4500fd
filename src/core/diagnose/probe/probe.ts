import { CHECKS } from "../../apis/probes";
import type { Exchange } from "../../exchange/model";
import type { Muted } from "../../rules/findings";
import { explainStatus } from "../../rules/http-status";
import { UserError } from "../../util/errors";
import { truncate } from "../../util/words";
import type { Sent } from "../connection";
import { ask, type Connection, failureOf, withTimeout } from "../connection";
import { type Fault, faultsOf } from "../faults";
import { type Context, fail, inconclusive, type Outcome, type ProbeCheck, type Status, unsupported } from "./check";

const NO_ROUTE = new Set([404, 405, 501]);
const REJECTED = new Set([400, 422]);
/** A key, a quota or a busy moment: they say nothing of how the server would have answered. */
const NOT_SERVED = new Set([401, 402, 403, 408, 429, 502, 503, 504]);
/** llama.cpp says this with a 500, and some servers inside a stream. */
const LACKS_FEATURE = /not (yet )?(supported|implemented)|unsupported|does not support|requires --/i;

/** `faults` are those that count against this check. */
async function outcomeOf(
  check: ProbeCheck,
  exchange: Exchange,
  faults: readonly Fault[],
  context: Context,
): Promise<Outcome> {
  const failure = failureOf(exchange);
  if (failure !== undefined) return judgeFailure(check, exchange, failure);
  const fault = faults.find(({ culprit }) => culprit === "server");
  if (fault) return fail(fault.message);
  const [other] = faults;
  if (other) return inconclusive(`${other.message} That may be the model's doing.`);
  const [choice] = exchange.output.choices;
  return choice ? check.judge(choice, exchange, context) : fail("The answer has no choice.");
}

function judgeFailure(check: ProbeCheck, exchange: Exchange, failure: string): Outcome | Promise<Outcome> {
  const status = exchange.response?.status ?? 0;
  if (NO_ROUTE.has(status)) return unsupported(failure);
  if (NOT_SERVED.has(status) || (status >= 300 && status < 400)) return inconclusive(failure);
  if (check.judgeHttpError) return check.judgeHttpError(exchange);
  return REJECTED.has(status) || LACKS_FEATURE.test(failure) ? unsupported(failure) : fail(failure);
}

const ROOM_TO_REASON = 2048;
export const TIMEOUT_SECONDS = 180;
const MAX_FINDINGS = 20;
const MAX_EXPLANATION_CHARACTERS = 400;

/** What a probe will do: one request for each. */
export const PROBE_PLAN: readonly { id: string; title: string }[] = CHECKS.map(({ id, title }) => ({ id, title }));

export interface CheckResult extends Outcome {
  id: string;
  title: string;
  /** The errors and warnings of its answer, those that fail another check included. */
  findings: Fault[];
  /** Its index in the connection's exchanges, if it was sent. */
  exchange?: number;
}

export interface ProbeReport {
  model: string;
  /** Every check of the plan. Those that were not run are inconclusive. */
  checks: CheckResult[];
  counts: Record<Status, number>;
  summary: string;
  /** Why the probe stopped early, or says nothing of the endpoint. */
  error?: string;
}

export interface ProbeOptions {
  model: string;
  muted?: Muted;
  /** For each request. */
  timeoutSeconds?: number;
  onResult?(result: CheckResult): void;
}

/** Runs the checks one after another. Cancelling, or losing the server, gives the results so far and an `error`. */
export async function probe(connection: Connection, options: ProbeOptions): Promise<ProbeReport> {
  const run = new Run(connection, options);
  const results: CheckResult[] = [];
  let error: string | undefined;
  try {
    for (const check of CHECKS) {
      connection.onProgress?.({ done: results.length, total: CHECKS.length, label: check.title });
      const result = await run.check(check);
      results.push(result);
      options.onResult?.(result);
    }
    run.requireResponse();
  } catch (failure) {
    if (!(failure instanceof UserError)) throw failure;
    error = failure.message;
  }
  const checks = PROBE_PLAN.map((plan, at) => results[at] ?? { ...plan, ...inconclusive("Not run."), findings: [] });
  const counts = { pass: 0, fail: 0, unsupported: 0, inconclusive: 0 };
  for (const { status } of checks) counts[status]++;
  const summary = `${counts.pass} passed, ${counts.fail} failed, ${counts.unsupported} unsupported, ${counts.inconclusive} inconclusive.`;
  return { model: options.model, checks, counts, summary, error };
}

/** What one probe has learnt of its server so far. */
class Run {
  private readonly answers = new Map<string, Exchange>();
  /** Rules that are left to the check that owns them, until it turns out not to have seen them. */
  private readonly owned = new Set(CHECKS.flatMap(({ owns = [] }) => owns));
  private readonly failures: string[] = [];
  private hasVerdict = false;

  constructor(
    private readonly connection: Connection,
    private readonly options: ProbeOptions,
  ) {}

  async check(check: (typeof CHECKS)[number]): Promise<CheckResult> {
    const { id, title, owns = [], excuses = [] } = check;
    const { muted = [], timeoutSeconds = TIMEOUT_SECONDS } = this.options;
    const { context } = this;
    const body = this.bodyOf(check);
    let sent = await this.send(check, body);
    // A refusal may have shown how this server wants to be asked.
    if (failureOf(sent.exchange) !== undefined && this.bodyOf(check) !== body)
      sent = await this.send(check, this.bodyOf(check));
    const { index, exchange } = sent;
    this.answers.set(id, exchange);

    const faults = faultsOf(exchange, [...muted, ...excuses]);
    for (const rule of owns) if (!faults.some((fault) => fault.rule === rule)) this.owned.delete(rule);
    const counting = faults.filter(({ rule }) => owns.includes(rule) || !this.owned.has(rule));
    const { status, explanation } =
      exchange.ending?.outcome === "cancelled"
        ? inconclusive(`The answer had not ended after ${timeoutSeconds} s.`)
        : await outcomeOf(check, exchange, counting, context);
    const isExpectedError = check.judgeHttpError !== undefined && status === "pass";
    this.hasVerdict ||= check.judgeHttpError === undefined && (status === "fail" || exchange.output.allFinished);
    const findings = isExpectedError ? [] : faults.slice(0, MAX_FINDINGS);
    return {
      id,
      title,
      status,
      explanation: truncate(explanation, MAX_EXPLANATION_CHARACTERS),
      findings,
      exchange: index,
    };
  }

  /** A wrong address, key or model must not look like an endpoint without faults. */
  requireResponse(): void {
    if (this.hasVerdict) return;
    const [first] = this.answers.values();
    const cause = first?.isHttpError && first.response && explainStatus(first.response, first.sent);
    throw new UserError(`No request got an answer.${cause ? ` ${cause.cause} ${cause.advice}` : ""}`);
  }

  private bodyOf(check: ProbeCheck): string {
    return JSON.stringify({ model: this.options.model, ...check.body(this.context) });
  }

  private async send({ api }: (typeof CHECKS)[number], body: string): Promise<Sent> {
    const { connection, options } = this;
    this.requireNotCancelled();
    const sent = await withTimeout((options.timeoutSeconds ?? TIMEOUT_SECONDS) * 1000, connection.signal, (signal) =>
      ask({ ...connection, signal }, body, api),
    );
    this.requireNotCancelled();
    this.failures.push(failureOf(sent.exchange) ?? "");
    return sent;
  }

  private requireNotCancelled(): void {
    if (this.connection.signal?.aborted) throw new UserError("The probe was cancelled.");
  }

  private get context(): Context {
    const room = Math.min(ROOM_TO_REASON, Math.floor((this.connection.contextLength ?? Infinity) / 2));
    return {
      room,
      failures: this.failures,
      earlier: (id) => this.answers.get(id),
    };
  }
}
