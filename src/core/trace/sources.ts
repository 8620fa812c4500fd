import { concatBytes, decodeUtf8, NO_BYTES } from "../util/bytes";
import { Column } from "../util/column";
import { yieldIfDue } from "../util/event-loop";
import type { ByteRanges, Source } from "./types";

export const PIECE_BYTES = 256 * 1024;
export const HEAD_BYTES = 64 * 1024;
/** A copied text up to this long is kept, since rules look at how it was shortened. */
export const MAX_COPIED_TEXT = 8192;
const WINDOW_BYTES = 1024 * 1024;

export function createMemorySource(name: string, bytes: Uint8Array): Source {
  return sourceOver(name, bytes.length, { read: async (offset, length) => bytes.subarray(offset, offset + length) });
}

export function sourceOver(name: string, size: number, ranges: ByteRanges): Source {
  return { name, size, pieces: () => readPieces(ranges, size), read: (offset, length) => ranges.read(offset, length) };
}

async function* readPieces(ranges: ByteRanges, size: number): AsyncIterable<Uint8Array> {
  for (let at = 0; at < size; at += PIECE_BYTES) {
    yield await ranges.read(at, PIECE_BYTES);
    if (at + PIECE_BYTES < size) await yieldIfDue();
  }
}

/** The first part of a source, by which its form is told. */
export async function headOf(source: ByteRanges): Promise<string> {
  return decodeUtf8(await source.read(0, HEAD_BYTES)).replace(/^\ufeff/, "");
}

/** Serves neighbouring reads from one larger read, which is kept only until memory is wanted. */
export function bufferReads(ranges: ByteRanges): ByteRanges {
  let start = 0;
  let end = 0;
  let kept: WeakRef<Promise<Uint8Array>> | undefined;
  return {
    async read(offset: number, length: number): Promise<Uint8Array> {
      let window = offset >= start && offset + length <= end ? kept?.deref() : undefined;
      if (!window) {
        start = offset - (offset % WINDOW_BYTES);
        end = Math.max(start + WINDOW_BYTES, offset + length);
        window = ranges.read(start, end - start).catch((error: unknown) => {
          kept = undefined;
          throw error;
        });
        kept = new WeakRef(window);
      }
      const from = offset - start;
      return (await window).subarray(from, from + length);
    },
  };
}

/** A body that lies in numbered pieces, each of which can be fetched again. */
export class PiecedBody implements ByteRanges {
  private readonly starts = new Column(Float64Array);
  private size = 0;

  constructor(private readonly fetchPiece: (index: number) => Uint8Array | Promise<Uint8Array>) {}

  add(length: number): void {
    this.starts.push(this.size);
    this.size += length;
  }

  async read(offset: number, length: number): Promise<Uint8Array> {
    if (length === 0) return NO_BYTES;
    const first = this.starts.countUpTo(offset) - 1;
    const end = this.starts.countUpTo(offset + length - 1);
    const pieces: Uint8Array[] = [];
    for (let index = first; index < end; index++) pieces.push(await this.fetchPiece(index));
    const start = offset - this.starts.get(first);
    return concatBytes(pieces).subarray(start, start + length);
  }
}

/** `NAME.request.json` for `NAME.sse`, `NAME.json` or any other `NAME.ext`. */
export function getRequestFileName(traceName: string): string | undefined {
  return /\.request\.json$/i.test(traceName) ? undefined : `${traceName.replace(/\.[^./\\]*$/, "")}.request.json`;
}

const MAX_COPY_BYTES = 256 * 1024;

/** Whether a person may have selected the text by hand. A pipe and a file with a format's extension come from a program. */
export function mayBeCopy({ name, size }: Source): boolean {
  return size <= MAX_COPY_BYTES && !/^-$|\.(?:sse|json\w?|ndjson|llmtrace|har|ya?ml|gz|zst)$/i.test(name);
}
