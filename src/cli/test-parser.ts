import { type Command, InvalidArgumentError } from "commander";
import { describeError, UserError } from "../core/util/errors";
import { type ParserFlags, withParserFlags } from "./parser-flags";
import { EXIT, printJson, raiseExitStatus } from "./terminal";

export interface TestParserFlags extends ParserFlags {
  keepSpecialTokens?: boolean;
  timeout: number;
  out?: string;
  json?: boolean;
}

export function registerTestParser(program: Command): void {
  const command = program
    .command("test-parser")
    .description("run your own streaming parser on texts that are cut in many ways, and report where it goes wrong")
    .usage("[options] [files...] -- command...")
    .argument(
      "[files...]",
      "model outputs, JSON lists of tokens, or recorded streams; with none, hard texts are generated",
    );
  withParserFlags(command)
    .option("--keep-special-tokens", "never cut inside a marker such as <tool_call>")
    .option("--timeout <seconds>", "how long to wait for each reply", seconds, 10)
    .option("--out <folder>", "save each failure in this new or empty folder, as streams that open in the panel")
    .option("--json", "print one JSON object")
    .addHelpText(
      "after",
      '\nThe command reads one line {"pieces": [...], "tools": [...]} for each case, and writes one line {"deltas": [...]}.',
    )
    .action(async (operands: string[], flags: TestParserFlags) => {
      try {
        // Commander joins what stands before and after the "--".
        const { rawArgs } = program as Command & { rawArgs: string[] };
        const parser = rawArgs.includes("--") ? rawArgs.slice(rawArgs.indexOf("--") + 1) : [];
        if (parser.length === 0)
          throw new UserError(
            'Put the command that runs your parser after "--", as in: test-parser --tool-parser hermes -- python parser.py',
          );
        const { runParserTest } = await import("./test-parser-run");
        await runParserTest(operands.slice(0, -parser.length), parser, flags);
      } catch (error) {
        if (!flags.json) throw error;
        printJson({ error: describeError(error) });
        raiseExitStatus(EXIT.failed);
      }
    });
}

function seconds(text: string): number {
  if (!(Number(text) > 0 && Number(text) <= 3600))
    throw new InvalidArgumentError("It must be a number above 0, and at most 3600.");
  return Number(text);
}
