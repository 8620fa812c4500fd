import { NoTraceError, UserError } from "../../util/errors";
import { headOf } from "../sources";
import type { Importer, Source, TraceSink } from "../types";
import { llmtrace } from "./llmtrace";
import { modelText } from "./model-text";
import { PASTES } from "./pastes";
import { anyBody, rawBody } from "./raw-body";
import { goVcr, har, rubyVcr, vcrpy } from "./recordings";

/** In the order they are tried. Of each group only the first that claims the file is. */
const GROUPS: readonly (readonly Importer[])[] = [
  [llmtrace, har, rubyVcr, goVcr, vcrpy, rawBody],
  PASTES,
  [modelText],
  [anyBody],
];

/** What a gzipped source holds. Undefined for any other. */
export async function unpacked(source: Source, sink: TraceSink): Promise<Source | undefined> {
  const isGzip = (await source.read(0, 2)).toString("hex") === "1f8b";
  return isGzip ? (await import("../gunzip")).gunzipped(source, sink) : undefined;
}

/** The importers to try, until one does not throw OtherForm. They go by content, never by the file's name. */
export async function* importersFor(source: Source): AsyncIterable<Importer> {
  const head = await headOf(source);
  if (head.slice(0, 512).includes("\0")) {
    throw new NoTraceError(
      "This is no trace: it holds binary data, or text that is not UTF-8. Save UTF-16 text as UTF-8.",
    );
  }
  if (/^(?:[\d:.]+ )?<= Recv data, \d+ bytes/m.test(head)) {
    throw new UserError(
      "This is the output of curl --trace or --trace-ascii, which Deltascope does not read. Run curl -v instead.",
    );
  }
  for (const group of GROUPS) {
    const importer = group.find(({ claims }) => claims(head));
    if (importer) yield importer;
  }
}
