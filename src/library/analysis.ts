/** Turns the library's options into the core's, and an inspection into its report. */

import type { ToolDefinition } from "../core/apis/tools";
import { Reparse } from "../core/exchange/reparse";
import { Inspection } from "../core/inspection";
import { objectText } from "../core/json/object-text";
import { createParser } from "../core/parsers/parser";
import type { ExchangeReport, TraceReport } from "../core/public-types";
import { exchangeJson, traceJson } from "../core/report/json";
import { suggestedParsers } from "../core/rules/leaks";
import { readToolsFile } from "../core/schema/definitions";
import type { SchemaTarget } from "../core/schema/targets";
import { encodeUtf8 } from "../core/util/bytes";
import type { InspectOptions } from "./options";

export function readToolsOption(tools: object | undefined): ToolDefinition[] | undefined {
  return tools && readToolsFile(encodeUtf8(JSON.stringify(tools)), "The tools option");
}

/** The options must have passed `checkInput`. */
export function createInspection(options: InspectOptions): Inspection {
  const { request, tools, contextLength, target, reasoningParser: reasoning, toolParser: tool } = options;
  const body = typeof request === "string" || request instanceof Uint8Array ? request : JSON.stringify(request);
  // An unknown parser name throws here, before anything is read.
  createParser({ reasoning, tool }, {}, () => {});
  return new Inspection({
    request: request === undefined ? undefined : objectText(body, "The request option"),
    tools: readToolsOption(tools),
    target: target as SchemaTarget | undefined,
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
