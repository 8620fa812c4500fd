import { NoTraceError, UserError } from "../../util/errors";
import { headOf } from "../sources";
import type { Importer, Source } from "../types";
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

/** The importers to try, until one does not throw OtherForm. They go by content, never by the file's name. */
export async function* importersFor(source: Source): AsyncIterable<Importer> {
  const head = await headOf(source);
  if (head.slice(0, 512).includes("\0")) {
    throw new NoTraceError(
      "This file is not an LLM trace. It contains binary data, or UTF-16 text without a byte order mark. Save it as UTF-8.",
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
