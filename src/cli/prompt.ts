import { type Command, Option } from "commander";
import { URL_HELP } from "./connection";
import { PICK_HELP } from "./pick";
import { addRules } from "./report-flags";

export interface PromptFlags {
  url: string;
  keyEnv?: string;
  model?: string;
  request?: string;
  toolParser?: string;
  formats?: string;
  mute?: string[];
  diff?: boolean;
  format: "text" | "json" | "markdown";
}

export function registerPrompt(program: Command): void {
  program
    .command("prompt")
    .description("show and check the prompt that the server renders for a request, with nothing generated")
    .argument("<file>", `a request body, or ${PICK_HELP}`)
    .requiredOption("--url <base>", URL_HELP)
    .option("--key-env <name>", "the environment variable that holds the API key")
    .option("--model <name>", "the model to render for (default: the one that the request names)")
    .option("--request <file>", "the request body (default: NAME.request.json beside the trace)")
    .option("--tool-parser <name>", "the tool parser that the server runs, to check that it fits the template")
    .option("--formats <file>", "descriptions of your own formats")
    .option("--diff", "print the difference from the previous turn's prompt, in place of the prompt")
    .option("--mute <rules>", "rules to leave out, separated by commas", addRules)
    .addOption(
      new Option("--format <format>", "how to print the result").choices(["text", "json", "markdown"]).default("text"),
    )
    .addOption(new Option("--json", "the same as --format json").implies({ format: "json" }))
    .action(async (file: string, flags: PromptFlags) => (await import("./prompt-report")).showPrompt(file, flags));
}
