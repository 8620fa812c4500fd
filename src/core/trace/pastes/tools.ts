/** The tool definitions that a bug report shows beside a response: in code, in a block of their own, or in a later request. */

import { ANY_TOOLS_START, readTools, type ToolDefinition } from "../../apis/tools";
import { completeStarts, type TraceSink } from "../types";
import { readValueAt } from "./literal";

/** A text with more is a log of many requests. */
const MAX_VALUES = 50;
/** Dots in place of a value, or a comment in place of members. */
const SHORTENED = /["'](?:\.{3}|…)["']|\s(?:#|\/\/) ?.{0,60}(?:\b(?:more|omitted|etc|others?|rest|snip)\b|\.{3}|…)/;

/** Leaves out a tool that is shortened, that has several schemas, or that nothing else in the text names. */
export function findPastedTools(text: string): ToolDefinition[] {
  const byName = new Map<string, ToolDefinition | undefined>();
  const starts = new RegExp(ANY_TOOLS_START, "g");
  for (let start = starts.exec(text), count = 0; start; start = starts.exec(text)) {
    if (++count > MAX_VALUES) return [];
    const { reader, end } = readValueAt(text, start.index);
    if (!reader.isComplete || reader.holes.length > 0 || SHORTENED.test(text.slice(start.index, end))) continue;
    starts.lastIndex = end;
    for (const tool of readTools([reader.value].flat())) {
      const isNew = !byName.has(tool.name) || JSON.stringify(byName.get(tool.name)) === JSON.stringify(tool);
      byName.set(tool.name, isNew && tool.parameters !== undefined ? tool : undefined);
    }
  }
  const isNamedAgain = ({ name }: ToolDefinition): boolean => text.indexOf(name) < text.lastIndexOf(name);
  return [...byName.values()].flatMap((tool) => (tool && isNamedAgain(tool) ? tool : []));
}

/** A sink that gives these tools to each response that has no request. */
export function withTools(sink: TraceSink, pastedTools: ToolDefinition[]): TraceSink {
  if (pastedTools.length === 0) return sink;
  return completeStarts(sink, (start) => (start.request?.body ? start : { pastedTools, ...start }));
}
