import type { Command } from "commander";
import { baseUrl } from "../core/endpoint/endpoint";
import { Inspection } from "../core/inspection";
import { redactUrl } from "../core/redact/policy";
import { describeError } from "../core/util/errors";
import { pluralize } from "../core/util/words";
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
  const inspection = new Inspection(reporter.inspectionOptions);
  inspection.form = "recording";
  const report = (id: number): Promise<void> => {
    const turn = flags.format !== "json" && inspection.store.summary(id).turn;
    return reporter.report(turn ? `conversation ${turn.conversation}, turn ${turn.number}` : out, inspection, id, 1);
  };
  const server = await startRecorder({
    upstream,
    port,
    openWriter: () => new TraceWriter(out),
    inspection,
    onEnd(id) {
      count++;
      reports = reports.then(() => report(id)).catch((error) => printFailure(describeError(error)));
    },
    onProblem: printFailure,
    onNotice: printStatus,
  });
  await serveUntilStopped(server, `Recording to ${out} what is sent to ${redactUrl(baseUrl(upstream).href)}.`);
  await reports;
  reporter.end();
  printStatus(`Recorded ${pluralize(count, "exchange")}.`);
  const unrecorded = server.describeUnrecorded();
  // A run of which nothing was checked must not pass.
  if (unrecorded) (count > 0 ? printStatus : printFailure)(unrecorded);
}
