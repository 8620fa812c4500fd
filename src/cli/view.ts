import { spawn } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import { escapeLine } from "../core/report/markup";
import type { InspectFlags } from "./inspect";
import { inspectPaths } from "./inspect";
import { PICK_HELP } from "./pick";
import { withAnalysisFlags } from "./report-flags";
import { Reporter } from "./reporting";
import { printStatus } from "./serving";
import { print } from "./terminal";

const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", win32: "explorer" };

export function registerView(program: Command): void {
  const command = program
    .command("view")
    .description("open a trace in the browser, as a temporary HTML page")
    .argument("<file>", PICK_HELP)
    .option("--request <file>", "the request body (default: NAME.request.json beside the trace)");
  withAnalysisFlags(command).action(async (file: string, given: InspectFlags) => {
    const flags: InspectFlags = { ...given, format: "html", failOn: "never" };
    const reporter = await Reporter.from(flags);
    reporter.onPage = openPage;
    await inspectPaths([file], flags, reporter);
  });
}

function openPage(html: string): void {
  // Only this user can read a folder that mkdtemp makes.
  const path = join(mkdtempSync(join(tmpdir(), "deltascope-")), "trace.html");
  writeFileSync(path, html);
  print(escapeLine(path));
  const opener = process.env.BROWSER || (OPENERS[process.platform] ?? "xdg-open");
  spawn(opener, [path], { detached: true, stdio: "ignore" })
    .on("error", () => printStatus(`${opener} could not be started. Open the file in a browser yourself.`))
    .unref();
}
