import { existsSync, readFileSync, statSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { InvalidArgumentError } from "commander";
import type { TraceFile } from "../core/inspection";
import { formatObjectText } from "../core/json/object-text";
import { createMemorySource, PIECE_BYTES } from "../core/trace/sources";
import type { Source } from "../core/trace/types";
import { MEBIBYTE } from "../core/util/bytes";
import { UserError } from "../core/util/errors";
import { createFileSource } from "../node/files";
import { tuneForLargeInput } from "./v8-flags";

const FILE_ERRORS = new Map([
  ["ENOENT", "There is no such file."],
  ["EACCES", "Permission to read it was denied."],
]);

let standardInput: Promise<Uint8Array> | undefined;

/** `-` is standard input, which may be opened more than once. */
export async function openInput(file: string): Promise<Source> {
  if (file === "-") {
    standardInput ??= buffer(process.stdin);
    return createMemorySource(file, await standardInput);
  }
  try {
    // In a folder of small traces, the thread pool would take longer than the analysis.
    const stats = statSync(file);
    if (stats.size > 16 * MEBIBYTE) await tuneForLargeInput(file);
    return stats.isFile() && stats.size <= PIECE_BYTES
      ? createMemorySource(file, readFileSync(file))
      : await createFileSource(file, { mayBlock: true });
  } catch (error) {
    const message = FILE_ERRORS.get((error as NodeJS.ErrnoException).code ?? "");
    throw message ? new UserError(message) : error;
  }
}

/** Like `openInput`, with the file's name in its errors. */
export function openNamedInput(file: string): Promise<Source> {
  return openInput(file).catch((error: Error) => {
    throw new UserError(`${file}: ${error.message}`);
  });
}

/** All of a small input. */
export async function readInput(file: string): Promise<Uint8Array> {
  const source = await openNamedInput(file);
  return source.read(0, source.size);
}

/** `mayExist` saves looking for a neighbour that is known not to be there. */
export function traceFile(name: string, mayExist: (path: string) => boolean = () => true): TraceFile {
  return {
    name,
    open: () => openInput(name),
    readNeighbour: async (neighbour) =>
      mayExist(neighbour) && existsSync(neighbour) ? readInput(neighbour) : undefined,
  };
}

export async function readRequestInput(file: string): Promise<string> {
  return formatObjectText(await readInput(file), file);
}

export function parsePositiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It must be a whole number above 0.");
  return Number(text);
}
