import { platform } from "#platform";
import { concatBytes, describeBadEncoding, encodeUtf8, encodingOf, MEBIBYTE, NO_BYTES } from "../util/bytes";
import { UserError } from "../util/errors";
import { formatSize } from "../util/words";
import { Decompressor, detectCoding } from "./decompress";
import { LineSplitter } from "./lines";
import { PackedBytes } from "./packed";
import { sourceOver } from "./sources";
import type { Source, TraceSink } from "./types";

const MAX_FILE_BYTES = 1024 * MEBIBYTE;
const WRAPPER_NAMES = { gzip: "gzipped ", zstd: "zstd-compressed " };

/**
 * Undoes a file's compression and converts UTF-16, so that importers see only UTF-8. `wrapper` names the compression.
 * `follow` is applied to each source before it is read.
 */
export async function unwrapSource(
  file: Source,
  sink: TraceSink,
  follow: (source: Source) => Source,
): Promise<{ source: Source; wrapper: string }> {
  let source = follow(file);
  const coding = detectCoding(await source.read(0, 4));
  if (coding) {
    const decompressor = new Decompressor(coding, MAX_FILE_BYTES);
    source = follow(await convert({ ...source, name: source.name.replace(/\.(gz|zst)$/i, "") }, decompressor, sink));
  }
  const encoding = encodingOf(await source.read(0, 4));
  if (encoding !== "utf-8") source = follow(await convert(source, createTranscoder(encoding), sink));
  return { source, wrapper: coding ? WRAPPER_NAMES[coding] : "" };
}

interface Converter {
  push(bytes: Uint8Array): Iterable<Uint8Array>;
  end(): Iterable<Uint8Array>;
}

function createTranscoder(encoding: string): Converter {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const push = (bytes: Uint8Array): Uint8Array[] => {
    try {
      return [encodeUtf8(decoder.decode(bytes, { stream: true }))];
    } catch {
      throw new UserError(describeBadEncoding("The file", encoding));
    }
  };
  return { push, end: () => [] };
}

/** The converted source, or as much of it as can be read. */
async function convert(source: Source, converter: Converter, sink: TraceSink): Promise<Source> {
  const bytes = new PackedBytes();
  let { isTruncated } = source;
  try {
    for await (const piece of source.pieces()) for (const output of converter.push(piece)) bytes.append(output);
    for (const output of converter.end()) bytes.append(output);
  } catch (error) {
    if (!(error instanceof UserError) || bytes.size === 0 || error.message.includes(formatSize(MAX_FILE_BYTES)))
      throw error;
    sink.fail(0, error.message);
    isTruncated = true;
  }
  return { ...sourceOver(source.name, bytes.size, bytes), isTruncated };
}

/** The same source, which calls `onInvalid` with the first line that is not valid UTF-8 before that line is read. */
export function checkUtf8(source: Source, onInvalid: (line: number) => void): Source {
  return Object.assign({}, source, { pieces: () => checkPieces(source, onInvalid) });
}

/** Apart from its caller: a nested generator gets a new hidden class each time, which keeps the whole trace in memory for longer. */
async function* checkPieces(source: Source, onInvalid: (line: number) => void): AsyncIterable<Uint8Array> {
  let isValid = true;
  // The start of a character that the next piece ends. A file that is cut inside a character is only cut.
  let rest = NO_BYTES;
  for await (const piece of source.pieces()) {
    if (isValid) {
      const bytes = rest.length > 0 ? concatBytes([rest, piece]) : piece;
      const end = findLastCharacterEnd(bytes);
      rest = Uint8Array.from(bytes.subarray(end));
      isValid = platform.isUtf8(bytes.subarray(0, end));
      if (!isValid) onInvalid(await findInvalidLine(source));
    }
    yield piece;
  }
}

/** Where the last complete character of some UTF-8 ends. */
function findLastCharacterEnd(bytes: Uint8Array): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    // The leading ones of a character's first byte count its bytes, and a later byte has just one.
    const length = Math.clz32(~((bytes[bytes.length - back] as number) << 24));
    if (length !== 1) return length > back && length <= 4 ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}

async function findInvalidLine(source: Source): Promise<number> {
  let found = 0;
  const lines = new LineSplitter((_text, _start, _end, line) => {
    if (lines.invalidLines > 0) found ||= line;
  });
  for await (const piece of source.pieces()) {
    lines.push(piece);
    if (found > 0) return found;
  }
  lines.end();
  return found;
}
