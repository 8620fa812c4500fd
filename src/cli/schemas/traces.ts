import type { Exchange } from "../../core/exchange/model";
import { Inspection } from "../../core/inspection";
import type { CheckedSource } from "../../core/report/schemas";
import { type DetectedTarget, detectTarget, lintRequestTools } from "../../core/rules/tool-schemas";
import type { Tool } from "../../core/schema/lint/tool";
import type { SchemaTarget } from "../../core/schema/targets";
import type { Source } from "../../core/trace/types";
import { traceFile } from "../input";
import { uriOf } from "./located";

export interface CheckedTrace extends CheckedSource {
  isNoTrace: boolean;
  requests: number;
  responses: number;
}

/** Checks each distinct tool of a trace's requests once. `only` is the number of the one exchange that is wanted. */
export async function checkTrace(
  file: string,
  source: Source,
  given: SchemaTarget | undefined,
  only?: number,
): Promise<CheckedTrace> {
  const inspection = new Inspection();
  await inspection.loadFile({ ...traceFile(file), open: async () => source });
  const { store, failure: error, isNoTrace } = inspection;
  const counts = { requests: 0, responses: 0 };
  const tools: Tool[] = [];
  const findings: CheckedSource["findings"] = [];
  const seen = new Set<string>();
  const reasons = new Map<SchemaTarget, string | undefined>();
  const ids = Array.from({ length: store.count }, (_, id) => id).filter((id) => only === undefined || id === only - 1);

  // An error response does not show its server, so another exchange with the same address stands in for it.
  const detectedByUrl = new Map<string | undefined, DetectedTarget>();
  const check = (exchange: Exchange, id: number, detected: DetectedTarget | undefined): void => {
    const target = given ?? detected?.target ?? "generic";
    const result = lintRequestTools(exchange, target, seen);
    if (result.tools.length > 0 && !reasons.has(target)) reasons.set(target, detected?.reason);
    const place = { line: exchange.origin.line ?? 1, column: 1, exchange: id + 1 };
    for (const tool of result.tools) tools.push(tool);
    for (const finding of result.findings) findings.push({ ...finding, ...place });
  };
  const undetected: number[] = [];
  for (const id of ids) {
    const exchange = await store.get(id);
    if (exchange.response || exchange.frames.count > 0) counts.responses++;
    if (!exchange.request) continue;
    counts.requests++;
    const detected = given ? undefined : await detectTarget(exchange);
    if (detected) detectedByUrl.set(exchange.sent?.url, detected);
    const known = detected ?? detectedByUrl.get(exchange.sent?.url);
    if (given || known) check(exchange, id, known);
    else undetected.push(id);
  }
  for (const id of undetected) {
    const exchange = await store.get(id);
    check(exchange, id, detectedByUrl.get(exchange.sent?.url));
  }
  findings.sort((a, b) => (a.exchange ?? 0) - (b.exchange ?? 0));
  const targets = reasons.size > 0 ? [...reasons.keys()] : [given ?? "generic"];
  const targetReason = [...reasons.values()].filter(Boolean).join(" ") || undefined;
  return {
    file,
    kind: "trace",
    uri: uriOf(file),
    targets,
    targetReason,
    tools,
    fixed: false,
    findings,
    error,
    isNoTrace,
    ...counts,
  };
}
