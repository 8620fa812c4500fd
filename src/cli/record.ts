import type { Command } from "commander";
import { baseUrl } from "../core/endpoint/endpoint";
import type { Exchange } from "../core/exchange/exchange";
import { Inspection } from "../core/inspection";
import { redactUrl } from "../core/redact/policy";
import { counted } from "../core/util/words";
import { TraceWriter } from "../node/trace-writer";
import { Reporter, type ReportFlags, withReportFlags } from "./reporting";
import { portOption, printStatus, serveUntilStopped } from "./serving";
import { printFailure } from "./terminal";

interface RecordFlags extends ReportFlags {
  upstream: string;
  out: string;
  port: number;
}

export function registerRecord(program: Command): void {
  const command = program
    .command("record")
    .description("record and check what an application sends to a model server")
    .requiredOption("--upstream <base>", "the server's base URL, such as http://localhost:8000/v1")
    .requiredOption("--out <file>", "the new .llmtrace to write")
    .addOption(portOption());
  withReportFlags(command).action(record);
}

async function record(flags: RecordFlags): Promise<void> {
  const { upstream, out, port } = flags;
  const { startRecorder } = await import("../node/recorder");
  const reporter = await Reporter.from(flags);
  // A reader that leaves, such as `head`, must not take the application's connection with it.
  for (const output of [process.stdout, process.stderr]) output.removeAllListeners("error").on("error", () => {});

  let count = 0;
  let reports = Promise.resolve();
  const report = (exchange: Exchange): Promise<void> => {
    const { turn } = exchange;
    const inspection = new Inspection();
    inspection.form = "recording";
    inspection.exchanges.push(exchange);
    const isForPeople = flags.format !== "json" && turn;
    return reporter.report(isForPeople ? `conversation ${turn.conversation}, turn ${turn.number}` : out, inspection);
  };
  const server = await startRecorder({
    upstream,
    port,
    openWriter: () => new TraceWriter(out),
    inspection: new Inspection(reporter.inspectionOptions),
    keptBytes: 0,
    onEnd(exchange) {
      count++;
      reports = reports.then(() => report(exchange)).catch((error: Error) => printFailure(error.message));
    },
    onProblem: printFailure,
    onNotice: printStatus,
  });
  await serveUntilStopped(server, `Recording to ${out} what is sent to ${redactUrl(baseUrl(upstream).href)}.`);
  await reports;
  reporter.end();
  printStatus(`Recorded ${counted(count, "exchange")}.`);
  const unrecorded = server.describeUnrecorded();
  // A run of which nothing was checked must not pass.
  if (unrecorded) (count > 0 ? printStatus : printFailure)(unrecorded);
}
