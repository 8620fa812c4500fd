import type { Command } from "commander";
import type { RawFound } from "../core/diagnose/raw/raw";
import { createParser } from "../core/parsers";
import { escapeControlChars } from "../core/report/markup";
import { type ConnectionFlags, URL_HELP, withConnection, withConnectionFlags } from "./connection";
import { formatLabelled, rowLines } from "./human-report";
import { readRequestInput } from "./input";
import { type ParserFlags, readParserFiles, withParserFlags } from "./parser-flags";
import { PICK_HELP, pickExchange } from "./pick";
import { EXIT, paint, print, printFailure, printJson, raiseExitStatus } from "./terminal";

interface RawFlags extends ParserFlags, Partial<ConnectionFlags> {
  request?: string;
  json?: boolean;
}

export function registerRaw(program: Command): void {
  const command = program
    .command("raw")
    .description("compare what the model wrote with the server's parse of it")
    .argument("<file>", PICK_HELP)
    .option("--request <file>", "the request body (default: NAME.request.json beside the trace)")
    .option("--json", "print one JSON object")
    .option("--url <base>", `${URL_HELP}, used if the trace does not contain the raw text`);
  withParserFlags(withConnectionFlags(command)).action(showRaw);
}

async function showRaw(file: string, flags: RawFlags): Promise<void> {
  const { url, reasoningParser: reasoning, toolParser: tool, start } = flags;
  const parsers = { reasoning, tool, start };
  const files = await readParserFiles(flags);
  // An unknown parser is refused before anything is sent.
  createParser(parsers, files, () => {});
  const request = flags.request === undefined ? undefined : await readRequestInput(flags.request);
  const exchange = await pickExchange(file, { ...files, request });
  const { rawOutput } = await import("../core/diagnose/raw/raw");
  const output = await (url === undefined
    ? rawOutput(exchange, { parsers })
    : withConnection(
        { ...flags, url },
        exchange.sent?.body ?? "",
        (connection) => rawOutput(exchange, { parsers, connection }),
        files,
      ));
  if (flags.json) printJson({ file, ...output });
  if (!output.available) return printFailure(`${file}: ${output.explanation}`);
  if (!flags.json) print(`${paint("bold", file)}  ${paint("gray", output.source)}\n${rawLines(output).join("\n")}`);
  raiseExitStatus(output.lookAt === "server" || output.lookAt === "model" ? EXIT.findings : EXIT.clean);
}

function rawLines({ text, parsers: { reasoning, tool }, rows, explanation }: RawFound): string[] {
  return [
    formatLabelled("blue", "raw text", text),
    formatLabelled("gray", "parsers", `reasoning: ${reasoning ?? "none"}, tool: ${tool ?? "none"}`),
    ...rowLines(rows, "ours", "the server's"),
    "",
    escapeControlChars(explanation),
  ];
}
