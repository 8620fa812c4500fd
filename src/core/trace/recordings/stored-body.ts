import { compressionOf, inflated, MAX_DECODED_BYTES, type Pieces, unarmoured } from "../encodings";
import { headerValue } from "../headers";
import type { Header } from "../types";
import { LongString } from "./long-string";
import type { StoredBody } from "./types";

/** The body as the client saw it. Throws a UserError after the last piece that could be read. */
export async function* bodyPieces(body: StoredBody, headers: readonly Header[] = []): AsyncIterable<Buffer> {
  const stored = (): Pieces => (body.armour ? unarmoured(piecesOf(body.content), body.armour) : piecesOf(body.content));
  const encoding = headerValue(headers, "content-encoding") ?? "";
  let isFirst = true;
  for await (const piece of stored()) {
    const compression = isFirst && compressionOf(piece, encoding);
    if (compression) return yield* inflated(stored(), compression, MAX_DECODED_BYTES);
    isFirst = false;
    yield piece;
  }
}

function piecesOf(content: unknown): Pieces {
  if (content instanceof LongString) return content.pieces();
  if (content === undefined || content === null) return [];
  if (Buffer.isBuffer(content)) return [content];
  return [Buffer.from(typeof content === "string" ? content : JSON.stringify(content))];
}

/** Reads no further than the range needs. */
export async function rangeOf(pieces: AsyncIterable<Buffer>, offset: number, length: number): Promise<Buffer> {
  const parts: Buffer[] = [];
  let start = 0;
  for await (const piece of pieces) {
    if (start + piece.length > offset) parts.push(piece.subarray(Math.max(0, offset - start), offset + length - start));
    start += piece.length;
    if (start >= offset + length) break;
  }
  return Buffer.concat(parts);
}
