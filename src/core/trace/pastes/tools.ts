/** The tool definitions that a bug report shows beside a response: in code, in a block of their own, or in a later request. */

import { ANY_TOOLS_START, readTools, type ToolDefinition } from "../../apis/tools";
import { positionOf } from "../../util/words";
import { completeStarts, type TraceSink } from "../types";
import { readValueAt } from "./literal";

/** A text with more is a log of many requests. */
const MAX_VALUES = 50;
/** Dots in place of a value, or a comment in place of members. */
const SHORTENED = /["'](?:\.{3}|…)["']|\s(?:#|\/\/) ?.{0,60}(?:\b(?:more|omitted|etc|others?|rest|snip)\b|\.{3}|…)/;

interface PastedTools {
  tools: ToolDefinition[];
  line: number;
}

/** Leaves out a tool that is shortened, that has several schemas, or that nothing else in the text names. */
export function findPastedTools(text: string): PastedTools | undefined {
  const byName = new Map<string, ToolDefinition | undefined>();
  const starts = new RegExp(ANY_TOOLS_START, "g");
  let first: number | undefined;
  for (let start = starts.exec(text), count = 0; start; start = starts.exec(text)) {
    if (++count > MAX_VALUES) return undefined;
    const { reader, end } = readValueAt(text, start.index);
    if (!reader.isComplete || reader.holes.length > 0 || SHORTENED.test(text.slice(start.index, end))) continue;
    starts.lastIndex = end;
    first ??= start.index;
    for (const tool of readTools([reader.value].flat())) {
      const isNew = !byName.has(tool.name) || JSON.stringify(byName.get(tool.name)) === JSON.stringify(tool);
      byName.set(tool.name, isNew && tool.parameters !== undefined ? tool : undefined);
    }
  }
  const tools = [...byName.values()].flatMap((tool) =>
    tool && text.indexOf(tool.name) < text.lastIndexOf(tool.name) ? tool : [],
  );
  return first === undefined || tools.length === 0 ? undefined : { tools, line: positionOf(text, first).line };
}

/** A sink that gives the tools of a short text to each response that has no request. */
export function withTools(sink: TraceSink, found: PastedTools | undefined): TraceSink {
  if (!found) return sink;
  let isNoted = false;
  return completeStarts(sink, (start) => {
    if (start.request?.body || start.errorText || start.rawModelText || start.pastedTools) return start;
    if (!isNoted) sink.skip(found.line, "Calls without a request were checked against the tools that begin here.");
    isNoted = true;
    return { ...start, pastedTools: found.tools };
  });
}
