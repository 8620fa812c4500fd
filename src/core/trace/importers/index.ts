import stripAnsi from "strip-ansi";
import { MAX_MESSAGE_CHARACTERS } from "../../errors/wording";
import { NoTraceError, UserError } from "../../util/errors";
import type { Leftovers } from "../pastes/types";
import { headOf } from "../sources";
import type { Importer, Source, TraceSink } from "../types";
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
const PASTE_FORMS: readonly [form: string, sign: RegExp][] = [
  ["curl output", /^(?:[\d:.]* ?< )?HTTP\/[\d.]+ \d{3}|^ *% Total +% Received/m],
  ["terminal session", /(?:^|[$#%>❯] )(?:curl(?:\.exe)?|Invoke-WebRequest|Invoke-RestMethod) /m],
  ["Markdown excerpt", /^(?:```|~~~|> )/m],
  ["log", /^.{0,80}?(?:\d\d:\d\d:\d\d|\b(?:DEBUG|INFO)\b|\S +\| ).{0,200}?[{(]/m],
  ["Python bytes", /^b['"]/m],
  ["Python repr", /\b[A-Z][\w[\]]{0,80}\(\s*\w+=|\bchoices=\[/],
  ["Python dicts", /\{\s*'\w+': /],
  ["events without their framing", /^\s{0,80}data: ?\{/m],
  ["Node.js console output", /\{\s+\w+: /],
  ["printed JSON", /^[\s[]*\{\s*"/],
];

/** Only the first of these that claims a file is tried. */
const FILE_FORMATS: readonly Importer[] = [llmtrace, har, rubyVcr, goVcr, vcrpy, openTelemetry, claudeTap, rawBody];

/** Signs of a request or a response, which say more than an error does. */
const TRAFFIC =
  /\b(?:choices|delta|candidates|messages|input|contents)\\*["']?\s*[:=]\s*[[{]|\bcurl\b|^\W*HTTP\/[\d.]+ \d|^\s*data:/m;
/** A model may write of an error too. */
const MODEL_TEXT =
  /^\s*(?:<[^\s<>]+>|\[(?!ERR|WARN|INFO|DEBUG|API)[A-Z_]+\])(?!.{0,20}(?:[Ee]rror|ERROR|[Ww]arn|WARN))/;
/** Code and documents quote errors that did not happen. */
const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|c|cpp|h|html|rst|ya?ml|toml|jinja)$/i;

/** The importers of text that people copy, in the order they are tried. Each is loaded only when it is needed. */
function textImporters(head: string, name: string): Importer[] {
  const plain = stripAnsi(head);
  const left: Leftovers = { requests: [] };
  const importer = (form: string, applies: boolean, read: Importer["read"]): Importer => ({
    form,
    detect: () => applies,
    read,
  });
  const isOutput = !SOURCE_FILE.test(name);
  const mayBeError = isOutput && !MODEL_TEXT.test(head);

  const form = PASTE_FORMS.find(([, sign]) => sign.test(plain))?.[0] ?? "pasted text";
  const paste = importer(form, true, async (source, sink) =>
    (await import("../pastes/paste")).readPaste(source, sink, left),
  );
  const errors = importer("error message", mayBeError, async (source, sink) =>
    (await import("./error-message")).readApiErrors(source, sink, left),
  );
  // Of a short error, the paste reader would keep only the JSON.
  const isLoneError = head.length <= MAX_MESSAGE_CHARACTERS && !TRAFFIC.test(head);
  return [
    ...(isLoneError ? [errors, paste] : [paste, errors]),
    importer("printed message", isOutput, async (source, sink) =>
      (await import("./partial")).readPrintedMessage(source, sink),
    ),
    modelText,
    importer("tool arguments", isOutput && !/\.(?:json\w?|sse)$/i.test(name), async (source, sink) =>
      (await import("./partial")).readArguments(source, sink),
    ),
    importer("application message", mayBeError && !/\.(?:md|json)$/i.test(name), async (source, sink) =>
      (await import("./partial")).readMessage(source, sink, left),
    ),
    importer("request", isOutput, async (source, sink) => (await import("./partial")).readRequests(source, sink, left)),
  ];
}

/** The importers to try, until one does not throw `FormatMismatchError`. A file's name can only rule some out. */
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
  if (/^<!doctype html>.{0,1000}<title>Deltascope<\/title>/s.test(head))
    throw new NoTraceError("This file is a page that Deltascope has exported. Open it in a browser.");
  refuseSessionFile(head);
  const format = FILE_FORMATS.find(({ detect }) => detect(head));
  if (format) yield format;
  yield* textImporters(head, source.name).filter(({ detect }) => detect(head));
  yield anyBody;
}
