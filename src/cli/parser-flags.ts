import { type Command, Option } from "commander";
import { type ParserContext, START_STATES, type StartState } from "../core/parsers/types";
import { readInput } from "./input";

export interface ParserFlags {
  reasoningParser?: string;
  toolParser?: string;
  start?: StartState;
  tools?: string;
  formats?: string;
}

export function withParserFlags(command: Command): Command {
  return command
    .option("--reasoning-parser <name>", "the reasoning format, by its name in vLLM, SGLang, FastDeploy or OVMS")
    .option("--tool-parser <name>", "the tool-call format; naming one parser leaves the other off")
    .addOption(new Option("--start <state>", "the state in which the prompt ends").choices(START_STATES))
    .option("--tools <file>", "a list of tools, or a request that has one")
    .option("--formats <file>", "descriptions of your own formats");
}

export async function readParserFiles({
  tools,
  formats,
}: ParserFlags): Promise<Pick<ParserContext, "tools" | "formats">> {
  return {
    tools:
      tools === undefined
        ? undefined
        : (await import("../core/schema/definitions")).readToolsFile(await readInput(tools), tools),
    formats:
      formats === undefined
        ? undefined
        : (await import("../core/parsers/custom")).readFormats(await readInput(formats), formats),
  };
}
