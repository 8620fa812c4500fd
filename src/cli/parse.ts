import { once } from "node:events";
import { type Command, InvalidArgumentError, Option } from "commander";
import {
  cutByCharacters,
  cutByWords,
  type Detection,
  explainNoFlags,
  type ParsedMessage,
  type Rejection,
  type Server,
  streamAsSse,
} from "../core/parsers";
import { SERVER_TITLES } from "../core/parsers/servers";
import type { ParserChoice } from "../core/parsers/types";
import { escapeControlChars } from "../core/report/markup";
import { parseJsonReport, parseModelText } from "../core/report/parse";
import { decodeFile } from "../core/util/bytes";
import { describeError, UserError } from "../core/util/errors";
import { formatNumber, positionOf, quoted } from "../core/util/words";
import { formatLabelled } from "./human-report";
import { positiveInteger, readInput } from "./input";
import { type ParserFlags, readParserFiles, withParserFlags } from "./parser-flags";
import { EXIT, paint, print, printJson, raiseExitStatus } from "./terminal";

const MOST_NOTES = 20;
const MOST_TIES = 5;
const SERVERS = Object.keys(SERVER_TITLES).join(", ");

interface ParseFlags extends ParserFlags {
  model?: string;
  server?: Server;
  split?: number;
  json?: boolean;
  sse?: boolean;
}

export function registerParse(program: Command): void {
  const command = program
    .command("parse")
    .description("divide raw model text into reasoning, content and tool calls; naming no parser detects both")
    .argument("<file>", "the model's output; - is standard input");
  withParserFlags(command)
    .option("--model <name>", "the model's name, to choose among formats that fit equally well")
    .option("--server <name>", `prefer this server's parsers, and print only its flags: ${SERVERS}`, readServer)
    .option("--split <characters>", "feed the text in pieces of this size", positiveInteger)
    .addOption(new Option("--sse", "print the stream that a correct server would send").conflicts("json"))
    .option("--json", "print one JSON object")
    .action(async (file: string, flags: ParseFlags) => {
      try {
        await parseFile(file, flags);
      } catch (error) {
        if (!flags.json) throw error;
        printJson({ file, error: describeError(error) });
        raiseExitStatus(EXIT.failed);
      }
    });
}

function readServer(name: string): string {
  const server = name.toLowerCase();
  if (!Object.hasOwn(SERVER_TITLES, server)) throw new InvalidArgumentError(`Allowed choices are ${SERVERS}.`);
  return server;
}

async function parseFile(file: string, flags: ParseFlags): Promise<void> {
  const { reasoningParser: reasoning, toolParser: tool, start, model, server, split } = flags;
  const given = decodeFile(await readInput(file), file);
  if (given.includes("\0"))
    throw new UserError(`${file} contains binary data, or UTF-16 text without a byte order mark.`);
  const context = await readParserFiles(flags);
  const { formats } = context;
  const result = parseModelText(given, { reasoning, tool, start, model, server, split }, context);
  const { text, choice, detection, message, rejections, flags: advice } = result;
  if (flags.sse) {
    const pieces = split === undefined ? undefined : cutByCharacters(text, split);
    for (const event of streamAsSse(pieces ?? cutByWords(text, choice, formats), choice, context, model)) {
      if (!process.stdout.write(escapeControlChars(event))) await once(process.stdout, "drain");
    }
    return;
  }
  if (flags.json) printJson(parseJsonReport(result));
  else {
    const title = `${paint("bold", file)}  ${paint("gray", describeChoice(choice, detection !== undefined))}`;
    const noFlags = advice.length === 0 && explainNoFlags(choice, formats, server);
    const flagLines = noFlags
      ? [formatLabelled("gray", "no flags", noFlags)]
      : advice.map((each) => formatLabelled("gray", each.server, each.flags));
    const notes = noteLines(text, message, rejections);
    print(
      [title, ...messageLines(message), ...notes, ...(detection ? tieLines(detection) : []), ...flagLines].join("\n"),
    );
  }
}

function describeChoice({ reasoning, tool, start }: ParserChoice, isDetected: boolean): string {
  if ((reasoning ?? tool) === undefined) return "no markers of a known format were found";
  const parts = [reasoning && `reasoning ${reasoning}`, tool && `tool ${tool}`, start && `from ${start}`];
  return [...parts, isDetected && "detected"].filter(Boolean).join(" · ");
}

function messageLines({ reasoning, content, toolCalls }: ParsedMessage): string[] {
  return [
    ...(reasoning.trim() === "" ? [] : [formatLabelled("magenta", "reasoning", reasoning.replace(/^[\r\n]+/, ""))]),
    ...(content.trim() === "" ? [] : [formatLabelled("green", "content", content.replace(/^[\r\n]+/, ""))]),
    ...toolCalls.map((call, index) => formatLabelled("cyan", `call ${index}`, `${call.name} ${call.arguments}`)),
  ];
}

function noteLines(text: string, { warnings }: ParsedMessage, rejections: Rejection[]): string[] {
  const notes = [
    ...warnings.map(({ offset = 0, message }) => ({ label: "warning", offset, message })),
    ...rejections.map(({ start, offset, reason }) => ({
      label: "not a call",
      offset: start,
      message: `${quoted(text.slice(start, offset), 40)}: ${reason}`,
    })),
  ].sort((a, b) => a.offset - b.offset);
  const lines = notes.slice(0, MOST_NOTES).map(({ label, offset, message }) => {
    const line = positionOf(text, offset).line;
    return formatLabelled("yellow", label, `line ${line}: ${message}`);
  });
  if (notes.length > MOST_NOTES)
    lines.push(formatLabelled("yellow", "", `and ${formatNumber(notes.length - MOST_NOTES)} more`));
  return lines;
}

function tieLines(detection: Detection): string[] {
  return (["reasoning", "tool"] as const).flatMap((kind) => {
    const others = detection[kind].slice(1).flatMap(({ name, best }) => (best ? name : []));
    const rest = others.length > MOST_TIES ? ` and ${others.length - MOST_TIES} more; --model narrows it down` : "";
    return others.length > 0
      ? formatLabelled("gray", "also fits", `${kind} ${others.slice(0, MOST_TIES).join(", ")}${rest}`)
      : [];
  });
}
