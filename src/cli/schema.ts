import { type Command, Option } from "commander";
import { SEVERITIES, type Severity } from "../core/apis/adapter";
import { type SchemaTarget, TARGETS } from "../core/schema/targets";
import { positiveInteger } from "./input";

const FORMATS = ["text", "json", "junit", "sarif"] as const;

export interface SchemaFlags {
  target?: SchemaTarget;
  fix?: boolean;
  makeStrict?: boolean;
  mcp?: boolean;
  mcpUrl?: string;
  mcpServer?: string[];
  keyEnv?: string;
  timeout: number;
  mute?: string[];
  failOn: Severity | "never";
  format: (typeof FORMATS)[number];
}

const addNames = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...text.split(",").map((name) => name.trim()),
];

export function registerSchema(program: Command): void {
  const rewriting = ["fix", "makeStrict"];
  program
    .command("schema")
    .description("check tool definitions in files, traces and MCP servers")
    .argument("[source...]", "files of tools, requests, traces, MCP settings, or folders; - is standard input")
    .addOption(
      new Option(
        "--target <target>",
        "where the tools will be sent (default: the server that a trace shows, or generic)",
      ).choices(TARGETS),
    )
    .option("--fix", "apply the safe fixes to each file")
    .addOption(
      new Option("--make-strict", "rewrite each file for OpenAI's strict mode").implies({ target: "openai-strict" }),
    )
    .addOption(
      new Option("--mcp", "start the command after -- as an MCP server, and check its tools").conflicts([
        ...rewriting,
        "mcpUrl",
        "mcpServer",
      ]),
    )
    .addOption(new Option("--mcp-url <url>", "check the tools of the MCP server at this address").conflicts(rewriting))
    .addOption(
      new Option("--mcp-server <names>", "the servers to start from a file of MCP settings, separated by commas")
        .argParser(addNames)
        .conflicts(rewriting),
    )
    .option("--key-env <name>", "the environment variable that holds the key for --mcp-url")
    .option("--timeout <seconds>", "how long an MCP server may take to list its tools", positiveInteger, 30)
    .option("--mute <rules>", "the ids of rules to leave out, separated by commas", addNames)
    .addOption(
      new Option("--fail-on <severity>", "the least severity that gives exit status 1")
        .choices([...SEVERITIES, "never"])
        .default("error"),
    )
    .addOption(new Option("--format <format>", "how to print the findings").choices(FORMATS).default("text"))
    .addOption(new Option("--json", "the same as --format json: one object a line").implies({ format: "json" }))
    .action(async (sources: string[], flags: SchemaFlags) =>
      (await import("./schemas/run")).checkSchemas(sources, flags),
    );
}
