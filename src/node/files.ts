import { readSync } from "node:fs";
import { type FileHandle, open, readFile, stat } from "node:fs/promises";
import { createMemorySource, PIECE_BYTES } from "../core/trace/sources";
import type { Source } from "../core/trace/types";
import { UserError } from "../core/util/errors";

const CHECKED_BYTES = 4096;

/**
 * A file as a source. It holds no handle between reads, so an open trace can still be moved or deleted.
 * With `mayBlock`, pieces are read on this thread, which takes half the CPU time of the thread pool.
 */
export async function createFileSource(path: string, { mayBlock = false } = {}): Promise<Source> {
  const stats = await stat(path);
  if (stats.isDirectory()) throw new UserError("This is a folder, not a file.");
  // A pipe, as from a shell's <(...), can be read only once.
  if (!stats.isFile()) return createMemorySource(path, await readFile(path));
  const { size } = stats;
  const readEnd = (file: FileHandle): Promise<Buffer> =>
    readRange(file, Math.max(0, size - CHECKED_BYTES), Math.min(size, CHECKED_BYTES));
  const end = await withFile(path, readEnd);
  return {
    name: path,
    size,
    async *pieces(): AsyncIterable<Uint8Array> {
      const file = await open(path);
      const buffer = Buffer.allocUnsafe(PIECE_BYTES);
      try {
        for (;;) {
          const length = mayBlock ? readSync(file.fd, buffer) : (await file.read(buffer)).bytesRead;
          if (length === 0) return;
          yield buffer.subarray(0, length);
        }
      } finally {
        await file.close();
      }
    },
    read: (offset, length) =>
      withFile(path, async (file) => {
        // A file that has only grown still holds every frame where it was.
        if (end.equals(await readEnd(file))) return readRange(file, offset, length);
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
