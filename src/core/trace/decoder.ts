import { BrotliDecompress, Gunzip, Inflate, InflateRaw } from "minizlib";
import { messageOf, UserError } from "../util/errors";
import { MAX_DECODED_BYTES } from "./encodings";
import { headerValue } from "./headers";
import { MEBIBYTE } from "./lines";
import type { Header } from "./types";

/** Takes a body's reads in order, and gives what each adds to the plain body. Throws a UserError at any damage. */
export type Decoder = (bytes: Buffer) => Buffer;

export function codingOf(headers: readonly Header[]): string | undefined {
  const coding = headerValue(headers, "content-encoding")?.trim().toLowerCase().replace(/^x-/, "");
  // Some servers put a character set or "none" there, and clients read such a body as it is.
  return coding && /\b(gzip|deflate|br|zstd)\b/.test(coding) ? coding : undefined;
}

/** Undefined for a body that is not compressed. Unlike zlib's streams it answers at once, so each event keeps its read's time. */
export function decoderFor(headers: readonly Header[]): Decoder | undefined {
  const coding = codingOf(headers);
  if (coding === undefined) return undefined;
  const output: Buffer[] = [];
  let inflater: ReturnType<typeof inflaterFor> | undefined;
  let size = 0;
  let failure: string | undefined;
  return (bytes) => {
    if (bytes.length === 0) return bytes;
    inflater ??= inflaterFor(coding, bytes[0] as number)
      .on("data", (plain) => output.push(plain))
      .on("error", (error) => {
        failure ??= messageOf(error).replace(/^zlib: /, "");
      });
    if (failure === undefined) inflater.write(bytes);
    const plain = Buffer.concat(output.splice(0));
    size += plain.length;
    if (size > MAX_DECODED_BYTES) failure ??= `it grows past ${MAX_DECODED_BYTES / MEBIBYTE} MiB, which is the limit`;
    if (failure !== undefined) throw new UserError(`The ${coding} body cannot be read to its end: ${failure}.`);
    return plain;
  };
}

/** The text of a body that has come whole. */
export function decodedBody(bytes: Buffer, headers: readonly Header[]): string {
  return new TextDecoder().decode(decoderFor(headers)?.(bytes) ?? bytes);
}

function inflaterFor(coding: string, firstByte: number): Gunzip | BrotliDecompress {
  const options = { maxOutputLength: MAX_DECODED_BYTES, objectMode: false } as const;
  if (coding === "gzip") return new Gunzip(options);
  if (coding === "br") return new BrotliDecompress(options);
  // Some servers leave out the zlib header that HTTP's deflate calls for.
  if (coding === "deflate") return (firstByte & 0x0f) === 8 ? new Inflate(options) : new InflateRaw(options);
  throw new UserError(`The body is compressed with ${coding}, which Deltascope cannot read.`);
}
