import { chosenFormats, namesOn, type Server } from "./catalogue";
import type { Formats } from "./format";
import type { ParserChoice } from "./types";

const SERVERS: Readonly<Record<Server, { title: string; reasoning: string; tool: string }>> = {
  vllm: { title: "vLLM", reasoning: "--reasoning-parser", tool: "--enable-auto-tool-choice --tool-call-parser" },
  sglang: { title: "SGLang", reasoning: "--reasoning-parser", tool: "--tool-call-parser" },
  fastdeploy: { title: "FastDeploy", reasoning: "--reasoning-parser", tool: "--tool-call-parser" },
  ovms: { title: "OVMS", reasoning: "--reasoning_parser", tool: "--tool_parser" },
};

export interface ServerFlags {
  server: string;
  flags: string;
}

/** The flags that switch the chosen parsers on, for each server that has them all. */
export function serverFlags(choice: ParserChoice, custom?: Formats): ServerFlags[] {
  const formats = chosenFormats(choice, custom);
  return Object.entries(SERVERS).flatMap(([server, options]) => {
    const flags = (["reasoning", "tool"] as const).flatMap((kind) => {
      const format = formats[kind];
      if (!format) return [];
      const [name] = namesOn(server as Server, format);
      return [name && `${options[kind]} ${name}`];
    });
    return flags.length > 0 && flags.every(Boolean) ? [{ server: options.title, flags: flags.join(" ") }] : [];
  });
}
