import { YAMLException } from "js-yaml";
import { asArray } from "../../json/values";
import { decodeUtf8 } from "../../util/bytes";
import { UserError } from "../../util/errors";
import { LineSplitter, refuseOversized } from "../lines";
import type { ByteRanges, Source } from "../types";
import type { ParsedEntry, RecordingEntry } from "./types";
import { type Anchors, YamlDocument } from "./yaml";

/** A line that begins at the margin, unless it is a comment or the last quote of a text. */
const TOP_LEVEL = /^[\w`-]/;
/** Recorders end a file with a line at the margin, or else each entry with one of these. */
const LAST_MEMBER = /^ +(?:duration|recorded_at):|^ +status:\s+code: \d+\s+message: .*\r?\n(?![\s\S])/m;
/** Recorders of gRPC and WebSockets use the same list, and mark no end. */
const OTHER_PROTOCOL = /^ *- (?:kind|request_\w+):/;

/** Splits a YAML cassette into entries by indentation, so that each can be parsed separately. */
export async function* yamlEntries(source: Source): AsyncIterable<RecordingEntry> {
  const anchors: Anchors = new Map();
  const ready: RecordingEntry[] = [];
  let open: { line: number; start: number } | undefined;
  let dash: string | undefined;
  const close = (end: number): void => {
    if (open) ready.push(new YamlEntry(open.line, open.start, end - open.start, end === source.size, anchors));
    open = undefined;
  };
  const lines = new LineSplitter((text, start, _, line) => {
    dash ??= /^ *- /.exec(text)?.[0];
    const opensEntry = dash !== undefined && text.startsWith(dash);
    if (opensEntry || TOP_LEVEL.test(text)) close(start);
    if (opensEntry) open = { line, start };
  }, true);
  for await (const piece of source.pieces()) {
    lines.push(piece);
    yield* ready.splice(0);
  }
  lines.end();
  close(source.size);
  yield* ready;
}

class YamlEntry implements RecordingEntry {
  constructor(
    readonly line: number,
    private readonly offset: number,
    private readonly length: number,
    private readonly endsFile: boolean,
    private readonly anchors: Anchors,
  ) {}

  async parse(file: ByteRanges): Promise<ParsedEntry> {
    refuseOversized(this.length, this.line);
    const text = decodeUtf8(await file.read(this.offset, this.length));
    const lacksEnd = this.endsFile && !LAST_MEMBER.test(text) && !OTHER_PROTOCOL.test(text);
    let firstError: YAMLException | undefined;
    for (const attempt of lacksEnd ? [text, ...repairEnds(text)] : [text]) {
      try {
        return this.parsed(new YamlDocument(attempt, this.anchors), lacksEnd);
      } catch (error) {
        if (!(error instanceof YAMLException)) throw error;
        firstError ??= error;
      }
    }
    // The error's full message quotes the surrounding lines, which may contain a key.
    throw new UserError(
      `Its YAML is invalid at line ${this.line + (firstError?.mark?.line ?? 0)}: ${firstError?.reason}.`,
    );
  }

  private parsed(document: YamlDocument, isTruncated: boolean): ParsedEntry {
    return {
      value: asArray(document.value)[0],
      isTruncated,
      locate: (body) => {
        const lines = document.linesOf(body);
        return (bodyLine) => this.line + (lines[Math.min(bodyLine, lines.length) - 1] as number);
      },
    };
  }
}

/** Possible repairs for a file that was truncated inside a quoted string, an escape or a key. */
function repairEnds(text: string): string[] {
  const trimmed = text.trimEnd().replace(/\\{1,2}\w{0,8}$/, "");
  return [`${trimmed}'`, `${trimmed}"`, trimmed.slice(0, trimmed.lastIndexOf("\n") + 1)].filter(Boolean);
}
