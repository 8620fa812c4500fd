import { type FileHandle, open, readFile, stat } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import { Column } from "../util/column";
import { UserError } from "../util/errors";
import type { ByteRanges, Source } from "./types";

/** About two milliseconds of analysis, so that loading never holds up the editor. */
const PIECE_BYTES = 256 * 1024;
const CHECKED_BYTES = 4096;
const HEAD_BYTES = 64 * 1024;
const WINDOW_BYTES = 1024 * 1024;

/** Holds no file handle between reads, so an open trace can still be moved or deleted. */
export async function fileSource(path: string): Promise<Source> {
  const stats = await stat(path);
  if (stats.isDirectory()) throw new UserError("This is a folder, not a file.");
  // A pipe, as from a shell's <(...), can be read only once.
  if (!stats.isFile()) return memorySource(path, await readFile(path));
  const { size } = stats;
  const lastBytes = (file: FileHandle): Promise<Buffer> =>
    readRange(file, Math.max(0, size - CHECKED_BYTES), Math.min(size, CHECKED_BYTES));
  const ending = await withFile(path, lastBytes);
  // A file that has only grown still holds every frame where it was.
  const isIntact = async (file: FileHandle): Promise<boolean> => ending.equals(await lastBytes(file));
  return {
    name: path,
    size,
    async *pieces(): AsyncIterable<Buffer> {
      const file = await open(path);
      const buffer = Buffer.allocUnsafe(PIECE_BYTES);
      try {
        for (let read = await file.read(buffer); read.bytesRead > 0; read = await file.read(buffer))
          yield buffer.subarray(0, read.bytesRead);
      } finally {
        await file.close();
      }
    },
    read: (offset, length) =>
      withFile(path, async (file) => {
        if (await isIntact(file)) return readRange(file, offset, length);
        throw new UserError("The file has changed since it was opened.");
      }).catch((error) => {
        throw error.code === "ENOENT" ? new UserError("The file is no longer there.") : error;
      }),
  };
}

async function withFile<Result>(path: string, use: (file: FileHandle) => Promise<Result>): Promise<Result> {
  const file = await open(path);
  return use(file).finally(() => file.close());
}

async function readRange(file: FileHandle, offset: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, offset);
  return buffer.subarray(0, bytesRead);
}

export function memorySource(name: string, bytes: Buffer): Source {
  return sourceOver(name, bytes.length, { read: async (offset, length) => bytes.subarray(offset, offset + length) });
}

export function sourceOver(name: string, size: number, ranges: ByteRanges): Source {
  return {
    name,
    size,
    async *pieces(): AsyncIterable<Buffer> {
      for (let at = 0; at < size; at += PIECE_BYTES) {
        yield await ranges.read(at, PIECE_BYTES);
        await setImmediate();
      }
    },
    read: (offset, length) => ranges.read(offset, length),
  };
}

/** The first part of a source, by which its form is told. */
export async function headOf(source: ByteRanges): Promise<string> {
  return new TextDecoder().decode(await source.read(0, HEAD_BYTES));
}

/** Serves neighbouring reads from one larger read, which is kept only until memory is wanted. */
export function windowed(ranges: ByteRanges): ByteRanges {
  let start = 0;
  let end = 0;
  let kept: WeakRef<Promise<Buffer>> | undefined;
  return {
    async read(offset: number, length: number): Promise<Buffer> {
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

  constructor(private readonly fetchPiece: (index: number) => Buffer | Promise<Buffer>) {}

  add(length: number): void {
    this.starts.push(this.size);
    this.size += length;
  }

  async read(offset: number, length: number): Promise<Buffer> {
    if (length === 0) return Buffer.alloc(0);
    const first = this.starts.countUpTo(offset) - 1;
    const end = this.starts.countUpTo(offset + length - 1);
    const pieces: Buffer[] = [];
    for (let index = first; index < end; index++) pieces.push(await this.fetchPiece(index));
    const start = offset - this.starts.get(first);
    return Buffer.concat(pieces).subarray(start, start + length);
  }
}
