import stripAnsi from "strip-ansi";
import { NoTraceError, UserError } from "../../util/errors";
import { headOf } from "../sources";
import type { Importer, Source, TraceSink } from "../types";
import { errorMessage, loneErrorMessage } from "./error-message";
import { llmtrace } from "./llmtrace";
import { modelText } from "./model-text";
import { anyBody, rawBody } from "./raw-body";
import { refuseSessionFile } from "./sessions";
import { claudeTap, openTelemetry } from "./telemetry";

export const har: Importer = {
  form: "HAR file",
  detect: (head) => /^\s*(?:```\w*\s+)?\{\s*"log"\s*:\s*\{/.test(head),

  async read(source: Source, sink: TraceSink): Promise<void> {
    const { RecordingReader } = await import("../recordings/recording");
    const { readHarEntry } = await import("../recordings/har");
    const { jsonEntries } = await import("../recordings/json-entries");
    await new RecordingReader(source, sink, readHarEntry).read(jsonEntries);
  },
};

/** A cassette is YAML, or JSON if its recorder was told so. `firstItem` tells recorders with the same `list` apart. */
function cassette(form: string, list: string, firstItem = ""): Importer {
  const yaml = new RegExp(`^(?:(?:(?:---|[#%\`]|version:|recorded_with:).*| *)\\r?\\n)*${list}:\\s+${firstItem}`);
  const json = new RegExp(`^\\s*\\{\\s*(?:"\\w+"\\s*:[^,]*,\\s*)?"${list}"\\s*:\\s*\\[`);
  return {
    form,
    detect: (head) => yaml.test(head) || (!firstItem && json.test(head)),

    async read(source: Source, sink: TraceSink): Promise<void> {
      const { RecordingReader } = await import("../recordings/recording");
      const { readInteraction } = await import("../recordings/cassette");
      const entries = json.test(await headOf(source))
        ? (await import("../recordings/json-entries")).jsonEntries
        : (await import("../recordings/yaml-entries")).yamlEntries;
      await new RecordingReader(source, sink, readInteraction).read(entries);
    },
  };
}

const rubyVcr = cassette("Ruby VCR cassette", "http_interactions");
const goVcr = cassette("go-vcr cassette", "interactions", "- id:");
const vcrpy = cassette("vcrpy cassette", "interactions");

/** The forms mix freely, as a repr in a log in a Markdown fence, so each only names what the one reader reads. */
function paste(form: string, sign: RegExp): Importer {
  return {
    form,
    detect: (head) => sign.test(stripAnsi(head)),
    read: async (source: Source, sink: TraceSink): Promise<void> =>
      (await import("../pastes/paste")).readPaste(source, sink),
  };
}

/** In the order they are asked. The last claims anything. */
const PASTES: readonly Importer[] = [
  paste("curl output", /^(?:[\d:.]* ?< )?HTTP\/[\d.]+ \d{3}|^ *% Total +% Received/m),
  paste("terminal session", /(?:^|[$#%>❯] )(?:curl(?:\.exe)?|Invoke-WebRequest|Invoke-RestMethod) /m),
  paste("Markdown excerpt", /^(?:```|~~~|> )/m),
  paste("log", /^.{0,80}?(?:\d\d:\d\d:\d\d|\b(?:DEBUG|INFO)\b|\S +\| ).{0,200}?[{(]/m),
  paste("Python bytes", /^b['"]/m),
  paste("Python repr", /\b[A-Z][\w[\]]{0,80}\(\s*\w+=|\bchoices=\[/),
  paste("Python dicts", /\{\s*'\w+': /),
  paste("events without their framing", /^\s{0,80}data: ?\{/m),
  paste("Node.js console output", /\{\s+\w+: /),
  paste("printed JSON", /^[\s[]*\{\s*"/),
  paste("pasted text", /^/),
];

/** In the order they are tried. Of each group only the first that claims the file is. */
const GROUPS: readonly (readonly Importer[])[] = [
  [llmtrace, openTelemetry, claudeTap, har, rubyVcr, goVcr, vcrpy, rawBody],
  [loneErrorMessage],
  PASTES,
  [errorMessage],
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
  refuseSessionFile(head);
  for (const group of GROUPS) {
    const importer = group.find(({ detect }) => detect(head));
    if (importer) yield importer;
  }
}
