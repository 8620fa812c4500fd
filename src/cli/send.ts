import type { Command } from "commander";
import { requestFor } from "../core/endpoint/endpoint";
import type { Inspection } from "../core/inspection";
import { LiveTrace } from "../core/trace/live";
import { describeError } from "../core/util/errors";
import { askContextLength } from "../node/models";
import { send } from "../node/send";
import { TraceWriter } from "../node/trace-writer";
import { type ConnectionFlags, endpointFrom, URL_HELP, withConnectionFlags } from "./connection";
import { positiveInteger, readRequestInput } from "./input";
import { Reporter, type ReportFlags, withReportFlags } from "./reporting";

interface SendFlags extends ReportFlags, ConnectionFlags {
  repeat: number;
}

export function registerSend(program: Command): void {
  const command = program
    .command("send")
    .description("send a request body and inspect the answer")
    .argument("<request>", "a file with the JSON body; - is standard input")
    .requiredOption("--url <base>", URL_HELP)
    .option("--repeat <count>", "send it this many times, one after another", positiveInteger, 1);
  withReportFlags(withConnectionFlags(command)).action(async (file: string, flags: SendFlags) => {
    const reporter = await Reporter.from(flags);
    const inspection = reporter.createInspection();
    inspection.form = "live request";
    await sendAll(file, flags, inspection).catch((error) => {
      inspection.error = describeError(error);
    });
    const { store } = inspection;
    // A request that got no response is reported as the error.
    const last = store.peek(store.count - 1);
    const isUnanswered = last && !last.response && last.ending?.outcome !== "cancelled";
    await reporter.report(file, inspection, 0, store.count - (isUnanswered ? 1 : 0));
    reporter.end();
  });
}

async function sendAll(file: string, flags: SendFlags, inspection: Inspection): Promise<void> {
  const body = await readRequestInput(file);
  const endpoint = endpointFrom(flags);
  // A request that cannot be sent must leave no file.
  requestFor(endpoint, body);
  const writer = flags.out === undefined ? undefined : new TraceWriter(flags.out);
  const contextLength = flags.contextLength ?? (await askContextLength(endpoint, body));
  const trace = new LiveTrace(inspection, { writer });
  // The first Ctrl+C ends the answer and still reports all that came.
  const cancel = new AbortController();
  process.once("SIGINT", () => cancel.abort());
  for (let sent = 0; sent < flags.repeat && !cancel.signal.aborted; sent++) {
    const id = await send({ endpoint, body, contextLength, signal: cancel.signal }, trace);
    const { response, ending } = await inspection.store.get(id);
    if (ending?.outcome === "cancelled") inspection.error = "Cancelled before the response had ended.";
    else if (!response || ending?.outcome === "unrecorded") {
      inspection.error = ending?.message;

      break;
    }
  }
  writer?.close();
  inspection.error ??= writer?.failure;
}
