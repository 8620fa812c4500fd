import { UserError } from "../util/errors";
import { inflated } from "./encodings";
import { MEBIBYTE } from "./lines";
import { PackedBytes } from "./packed";
import { sourceOver } from "./sources";
import type { Source, TraceSink } from "./types";

const MAX_FILE_BYTES = 1024 * MEBIBYTE;

/** What a gzipped file holds, or as much of it as can be read. */
export async function gunzipped(source: Source, sink: TraceSink): Promise<Source> {
  const bytes = new PackedBytes();
  try {
    for await (const piece of inflated(source.pieces(), "gzip", MAX_FILE_BYTES)) bytes.append(piece);
  } catch (error) {
    if (!(error instanceof UserError) || bytes.size === 0 || bytes.size > MAX_FILE_BYTES - MEBIBYTE) throw error;
    sink.skip(0, error.message);
    return { ...sourceOver(innerName(source), bytes.size, bytes), isCut: true };
  }
  return sourceOver(innerName(source), bytes.size, bytes);
}

function innerName({ name }: Source): string {
  return name.replace(/\.gz$/i, "");
}
