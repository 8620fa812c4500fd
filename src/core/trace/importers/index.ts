import { NoTraceError } from "../../util/errors";
import { headOf } from "../sources";
import type { Importer, Source } from "../types";
import { llmtrace } from "./llmtrace";
import { rawBody } from "./raw-body";
import { goVcr, har, rubyVcr, vcrpy } from "./recordings";

/** In the order they are asked. */
const IMPORTERS: readonly Importer[] = [llmtrace, har, rubyVcr, goVcr, vcrpy, rawBody];

/** Tells the form of a trace by its content, never by its name. */
export async function importerFor(source: Source): Promise<Importer> {
  const head = await headOf(source);
  if (head.slice(0, 512).includes("\0")) {
    throw new NoTraceError(
      "This is no trace: it holds binary data, or text that is not UTF-8. Save UTF-16 text as UTF-8.",
    );
  }
  return IMPORTERS.find((importer) => importer.claims(head)) ?? rawBody;
}
