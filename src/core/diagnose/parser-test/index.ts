/** Tests someone's streaming parser against ours, against itself, and with the stream rules. */
import { mergeDeltas } from "../../apis/delta-list";
import type { JsonObject } from "../../json/values";
import { ParseLog, parseMessage } from "../../parsers";
import type { Message } from "../message";
import { cutsOf, shrinkCut } from "./cuts";
import { findDifference, isAboutShape, type Outcome, readDeltas } from "./judge";
import type { Breakdown, Failure, Reply, Sample, TestedParser, TestResult } from "./types";

/** How many times one text may cost the parser its process, before the text's other cuts are skipped. */
const MAX_RESTARTS = 10;
/** A hang costs its wait too, so it counts as this many. */
const HANG_COST = 5;
/** How many smaller cuts are tried for one failure. Each breakdown costs a new process, and a hang its wait. */
const SHRINK_TRIES = { hang: 4, crash: 30, "bad-line": 30, cut: 500, reference: 500, rule: 500 };

const BREAKDOWNS: Readonly<Record<Breakdown, string>> = {
  crash: "The parser crashed.",
  hang: "The parser did not reply in time.",
  "bad-line": 'The parser wrote a line that is not {"deltas": [...]}.',
};

type Fault = Pick<Failure, "kind" | "summary" | "detail" | "expected" | "got"> & { isOpinion?: boolean };

/** The cases of one text that got the same reply, and the one among them with the fewest pieces. */
interface Tally {
  reply: Reply;
  pieces: string[];
  cases: number;
  outcome?: Outcome;
}

export async function testParser(
  samples: readonly Sample[],
  parser: TestedParser,
  keepsMarkers: boolean,
): Promise<TestResult> {
  const groups = new Map<string, { failure: Failure; test: SampleTest; isOpinion?: boolean }>();
  const result: TestResult = { texts: samples.length, cases: 0, skipped: 0, failures: [], differences: [] };
  for (const sample of samples) {
    const test = new SampleTest(sample, parser);
    const cuts = cutsOf(sample, keepsMarkers);
    for (const tally of await test.run(cuts)) {
      const { pieces, cases } = tally;
      result.cases += cases;
      result.skipped -= cases;
      for (const { isOpinion, ...fault } of test.faultsOf(tally)) {
        const key = `${keyOf(fault)} ${isOpinion}`;
        const known = groups.get(key)?.failure;
        const totals = {
          cases: cases + (known?.cases ?? 0),
          texts: [...new Set([...(known?.texts ?? []), sample.name])],
        };
        const isSmaller =
          !known || (pieces.length - known.pieces.length || sample.text.length - known.sample.text.length) < 0;
        if (isSmaller)
          groups.set(key, {
            failure: { ...fault, ...totals, sample, pieces, isTruncated: test.isTruncated, rules: [] },
            test,
            isOpinion,
          });
        else Object.assign(known, totals);
      }
    }
    result.skipped += cuts.length;
  }
  for (const { failure, test, isOpinion } of groups.values()) {
    await test.shrink(failure);
    (isOpinion ? result.differences : result.failures).push(failure);
  }
  const order = ["crash", "hang", "bad-line", "cut", "rule", "reference"];
  result.failures.sort((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind) || b.cases - a.cases);
  return result;
}

function keyOf({ kind, summary }: Fault): string {
  return `${kind} ${summary}`;
}

/** The test of one text. */
class SampleTest {
  private readonly reference: Message;
  readonly isTruncated: boolean;
  /** The text is malformed or truncated, and servers differ in what they make of such texts. */
  private readonly isAmbiguous: boolean;
  /** What every cut should give: the parser's result for the whole text, or ours if it gives that for any cut. */
  private baseline: Message | undefined;
  private baselineSource = "";

  constructor(
    private readonly sample: Sample,
    private readonly parser: TestedParser,
  ) {
    const log = new ParseLog();
    const { warnings, toolCalls, ...texts } = parseMessage([sample.text], sample.choice, sample.context, log);
    this.reference = { ...texts, toolCalls: toolCalls.map((call) => ({ name: call.name, arguments: call.arguments })) };
    this.isTruncated = [...warnings, ...log.rejections].some(({ cutOff }) => cutOff);
    this.isAmbiguous = warnings.length + log.rejections.length > 0;
  }

  async run(cuts: string[][]): Promise<Tally[]> {
    // Most cuts give the same deltas once these are merged, so each distinct reply is judged only once.
    const tallies = new Map<string, Tally>();
    for (let rest = cuts, restarts = 0; rest.length > 0 && restarts < MAX_RESTARTS; restarts++) {
      let done = 0;
      await this.parser.run(rest, this.sample.context.tools, (given, index) => {
        const pieces = rest[index] as string[];
        const reply = "deltas" in given ? { deltas: mergeDeltas(given.deltas) } : given;
        const key = "deltas" in reply ? JSON.stringify(reply.deltas) : `${reply.kind} ${lastLine(reply.detail)}`;
        const tally = tallies.get(key) ?? { reply, pieces, cases: 0 };
        if (pieces.length < tally.pieces.length) tally.pieces = pieces;
        if (tally.cases++ === 0) tallies.set(key, tally);
        if ("kind" in reply && reply.kind === "hang") restarts += HANG_COST - 1;
        done++;
      });
      // Neighbouring cuts tend to break down alike, so the run goes on from the other end.
      rest = rest.slice(done).reverse();
    }
    for (const tally of tallies.values()) tally.outcome = await this.read(tally.reply);
    const messages = [...tallies.values()].flatMap(({ outcome }) => outcome?.message ?? []);
    this.baseline = messages.find((message) => !findDifference(this.reference, message)) ?? messages[0];
    const isOfWhole = this.baseline === tallies.values().next().value?.outcome?.message;
    this.baselineSource = isOfWhole ? "the result for the whole text" : "the result for other cuts";
    return [...tallies.values()];
  }

  faultsOf({ reply, outcome }: Pick<Tally, "reply" | "outcome">): Fault[] {
    const { reference, baseline = reference } = this;
    if ("kind" in reply) {
      // Two exceptions of different types are two bugs.
      const type = reply.kind === "crash" && /^[\w.]*(?:Error|Exception)\b/.exec(lastLine(reply.detail))?.[0];
      const summary = type ? `The parser crashed with ${type}.` : BREAKDOWNS[reply.kind];
      return [{ kind: reply.kind, summary, detail: reply.detail, expected: reference, got: null }];
    }
    const { message: got, findings } = outcome as Outcome;
    const broken = new Map(findings.filter(isAboutShape).map(({ rule, message }) => [rule, message]));
    const faults = [...broken].map(
      ([rule, detail]): Fault => ({
        kind: "rule",
        summary: `${rule.id}: ${rule.summary}`,
        detail,
        expected: reference,
        got,
      }),
    );
    const fromItself = findDifference(baseline, got, this.baselineSource);
    const difference = fromItself ?? findDifference(reference, got);
    if (!difference) return faults;
    const { summary, detail, isOnlySpace } = difference;
    return [
      ...faults,
      fromItself
        ? { kind: "cut", summary, detail, expected: baseline, got }
        : { kind: "reference", summary, detail, expected: reference, got, isOpinion: this.isAmbiguous || isOnlySpace },
    ];
  }

  /** Reduces a failure to the fewest pieces, and adds the deltas as the parser wrote them. */
  async shrink(failure: Failure): Promise<void> {
    const stillFails = async (pieces: string[]): Promise<boolean> => {
      let reply: Reply = { deltas: [] };
      await this.parser.run([pieces], this.sample.context.tools, (given) => {
        reply = given;
      });
      const outcome = await this.read(reply);
      const { isOpinion: _, ...fault } =
        this.faultsOf({ reply, outcome }).find((each) => keyOf(each) === keyOf(failure)) ?? {};
      if (!("kind" in fault)) return false;
      const rules = [...new Set(outcome?.findings.map(({ rule }) => rule.id))];
      Object.assign(failure, fault, { pieces, rules, deltas: (reply as { deltas?: JsonObject[] }).deltas });
      return true;
    };
    if (failure.got && !(await stillFails(failure.pieces)))
      failure.detail += " It did not fail when this case ran again, so the parser may keep state between cases.";
    else await shrinkCut(failure.pieces, stillFails, SHRINK_TRIES[failure.kind]);
  }

  private async read(reply: Reply): Promise<Outcome | undefined> {
    return "deltas" in reply ? readDeltas(reply.deltas, this.isTruncated) : undefined;
  }
}

function lastLine(text: string): string {
  return text.slice(text.trimEnd().lastIndexOf("\n") + 1);
}
