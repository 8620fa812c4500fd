import { isBinary } from "../../util/bytes";
import { NoTraceError, UserError } from "../../util/errors";
import { HEAD_BYTES, headOf } from "../sources";
import type { Importer, Source, TraceSink } from "../types";
import { llmtrace } from "./llmtrace";
import { allowPreamble, splitPreamble } from "./preamble";
import { anyBody, rawBody } from "./raw-body";
import { refuseSessionFile } from "./sessions";

/** Other members may come before `log`. The records of some loggers have a `log` too, with a level in it. */
const HAR_START = /^\s*\{[^{}]{0,500}?"log"\s*:\s*\{(?!\s*"(?:level|logger|origin|file|offset)")/;

const har: Importer = {
  form: "HAR file",
  detect: (head) => HAR_START.test(head),

  async read(source: Source, sink: TraceSink): Promise<void> {
    const { RecordingReader } = await import("../recordings/recording");
    const { readHarEntry } = await import("../recordings/har");
    const { jsonEntries } = await import("../recordings/json-entries");
    await new RecordingReader(source, sink, readHarEntry).read(jsonEntries);
  },
};

/** A cassette is YAML, or JSON if its recorder was told so. `firstItem` tells recorders with the same `list` apart. */
function cassette(form: string, list: string, firstItem = ""): Importer {
  const yaml = new RegExp(`^(?:(?:(?:#|version:|recorded_with:).*| *)[\\r\\n])*${list}:\\s+${firstItem}`);
  const json = new RegExp(`^\\s*\\{\\s*(?:"\\w+"\\s*:[^,]*,\\s*)?"${list}"\\s*:\\s*\\[`);
  return {
    form,
    detect: (head) => yaml.test(head) || (!firstItem && json.test(head)),

    async read(source: Source, sink: TraceSink): Promise<void> {
      const { RecordingReader } = await import("../recordings/recording");
      const { readInteraction } = await import("../recordings/cassette");
      const entries = json.test(splitPreamble(await headOf(source)).content)
        ? (await import("../recordings/json-entries")).jsonEntries
        : (await import("../recordings/yaml-entries")).yamlEntries;
      await new RecordingReader(source, sink, readInteraction).read(entries);
    },
  };
}

const rubyVcr = cassette("Ruby VCR cassette", "http_interactions");
const goVcr = cassette("go-vcr cassette", "interactions", "- id:");
const vcrpy = cassette("vcrpy cassette", "interactions");

const STARTS_AS_JSON = /^\s*[[{]/;
const SPAN_LISTS = /"(?:resourceSpans|scopeSpans|instrumentationLibrarySpans|traceID)"\s*:/;
const ATTRIBUTES = /"attributes"\s*:\s*[[{]/;

const openTelemetry: Importer = {
  form: "OpenTelemetry export",
  detect: (head) =>
    STARTS_AS_JSON.test(head) &&
    (SPAN_LISTS.test(head) || (ATTRIBUTES.test(head) && /"(?:gen_ai|llm|openinference)\.[\w.]+"/.test(head))),
  read: async (source, sink) => (await import("./telemetry")).readSpans(source, sink),
};

const claudeTap: Importer = {
  form: "claude-tap trace",
  detect: (head) =>
    STARTS_AS_JSON.test(head) && /"request"\s*:\s*\{/.test(head) && /"(?:turn|sse_events|ws_events)"\s*:/.test(head),
  read: async (source, sink) => (await import("./telemetry")).readTapRecords(source, sink),
};

const MAX_TITLE_LINES = 3;

/** Only the first of these that claims a file is tried. */
const FILE_FORMATS: readonly Importer[] = [
  llmtrace,
  ...[har, rubyVcr, goVcr, vcrpy].map((importer) => allowPreamble(importer)),
  // After more lines than a title, such records are part of a log, whose errors must be read too.
  ...[openTelemetry, claudeTap].map((importer) => allowPreamble(importer, MAX_TITLE_LINES)),
  rawBody,
];

/** The importers to try, until one does not throw `FormatMismatchError`. A file's name can only rule some out. */
export async function* importersFor(source: Source): AsyncIterable<Importer> {
  const head = await headOf(source);
  if (head.trim() === "" && source.size <= HEAD_BYTES) {
    // In a folder, a response that was saved empty must not be skipped.
    const Failure = /\.(?:sse|json)$/i.test(source.name) ? UserError : NoTraceError;
    throw new Failure('The file is empty. To see what the server sends, use "deltascope record" or "deltascope send".');
  }
  if (isBinary(head)) {
    throw new NoTraceError(
      "This is not an LLM trace. It contains binary data, or UTF-16 text without a byte order mark. Save it as UTF-8.",
    );
  }
  if (head.includes("<= Recv data") && /^(?:[\d:.]+ )?<= Recv data, \d+ bytes/m.test(head)) {
    throw new UserError(
      "This is the output of curl --trace or --trace-ascii, which Deltascope does not read. Run curl -v instead.",
    );
  }
  if (/^<!doctype html>.{0,1000}<title>Deltascope<\/title>/s.test(head))
    throw new NoTraceError("This is a page that Deltascope has exported. Open it in a browser.");
  refuseSessionFile(head);
  const format = FILE_FORMATS.find(({ detect }) => detect(head));
  if (format) yield format;
  yield* (await import("./text")).textImportersFor(head, source.name);
  yield anyBody;
}
