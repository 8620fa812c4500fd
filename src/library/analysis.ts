/** Turns the library's options into the core's, and an inspection into its report. */

import type { ToolDefinition } from "../core/apis/tools";
import { Reparse } from "../core/exchange/reparse";
import { Inspection } from "../core/inspection";
import { objectText } from "../core/json/object-text";
import { createParser } from "../core/parsers/parser";
import type { ExchangeReport, TraceReport } from "../core/public-types";
import { exchangeJson, traceJson } from "../core/report/json";
import { isKnownRule } from "../core/rules/findings";
import { suggestedParsers } from "../core/rules/leaks";
import { readToolsFile } from "../core/schema/definitions";
import type { SchemaTarget } from "../core/schema/targets";
import { TARGETS } from "../core/schema/targets";
import { encodeUtf8 } from "../core/util/bytes";
import { UserError } from "../core/util/errors";
import { quoted } from "../core/util/words";
import type { InspectOptions } from "./options";

export function readToolsOption(tools: object | undefined): ToolDefinition[] | undefined {
  return tools && readToolsFile(encodeUtf8(JSON.stringify(tools)), "The tools option");
}

export function readTargetOption(target: string | undefined): SchemaTarget | undefined {
  const known = TARGETS.find((name) => name === target);
  if (target === undefined || known) return known;
  throw new UserError(`There is no target ${quoted(target)}. The targets are ${TARGETS.join(", ")}.`);
}

/** Throws if an option is wrong. */
export function createInspection(options: InspectOptions): Inspection {
  const { request, tools, contextLength, target, mute = [], reasoningParser: reasoning, toolParser: tool } = options;
  const unknown = mute.find((pattern) => !isKnownRule(pattern));
  if (unknown !== undefined) throw new UserError(`There is no rule ${quoted(unknown)}.`);
  createParser({ reasoning, tool }, {}, () => {});
  return new Inspection({
    request:
      request === undefined
        ? undefined
        : objectText(typeof request === "string" ? request : JSON.stringify(request), "The request option"),
    tools: readToolsOption(tools),
    target: readTargetOption(target),
    contextLength,
  });
}

export async function reportOn(inspection: Inspection, options: InspectOptions): Promise<TraceReport> {
  const { name = "-", mute: muted, omitPrompt: omitsPrompt, reasoningParser: reasoning, toolParser: tool } = options;
  const { store } = inspection;
  const exchanges: ExchangeReport[] = [];
  for (let id = 0; id < store.count; id++) {
    const exchange = await store.get(id);
    const parsers = (reasoning ?? tool) === undefined ? suggestedParsers(exchange) : { reasoning, tool };
    const parsed = parsers && (await new Reparse(exchange, parsers).catchUp()).output.choices;
    exchanges.push(exchangeJson(exchange, { muted, omitsPrompt, parsed }));
  }
  return toPlainJson({ ...traceJson(name, inspection, store.count), exchanges });
}

/** The value as the command line prints it: with no undefined members, and sharing nothing with the core. */
export function toPlainJson<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value));
}
