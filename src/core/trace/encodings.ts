import type { Transform } from "node:stream";
import { finished } from "node:stream/promises";
import { createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from "node:zlib";
import { messageOf, UserError } from "../util/errors";
import { MEBIBYTE } from "./lines";

export type Pieces = AsyncIterable<Buffer> | Iterable<Buffer>;

/** For one compressed body, live or recorded. */
export const MAX_DECODED_BYTES = 256 * MEBIBYTE;
/** Deflate grows at most a thousandfold, so what one slice gives stays small. */
const SLICE_BYTES = 16 * 1024;
const INFLATERS = {
  gzip: createGunzip,
  deflate: createInflate,
  "raw deflate": createInflateRaw,
  Brotli: createBrotliDecompress,
};
type Compression = keyof typeof INFLATERS;

/** Yields all that can be decompressed, and only then throws for the damage or the size that stopped it. */
export async function* inflated(pieces: Pieces, compression: Compression, limit: number): AsyncIterable<Buffer> {
  const inflater: Transform = INFLATERS[compression]();
  const ready: Buffer[] = [];
  let size = 0;
  let resume = (): void => {};
  // Iterating over the stream would drop its buffered output at an error.
  inflater.on("data", (bytes: Buffer) => {
    size += bytes.length;
    if (size <= limit) ready.push(bytes);
    else inflater.destroy(new Error(`it grows past ${limit / MEBIBYTE} MiB, which is the limit`));
  });
  inflater.on("close", () => resume());
  const failure = finished(inflater).then(() => undefined, messageOf);
  try {
    for await (const piece of pieces) {
      for (let at = 0; at < piece.length && !inflater.destroyed; at += SLICE_BYTES) {
        await new Promise<void>((resolve) => {
          resume = resolve;
          inflater.write(piece.subarray(at, at + SLICE_BYTES), () => resolve());
        });
        yield* ready.splice(0);
      }
      if (inflater.destroyed) break;
    }
    inflater.end();
    const cause = await failure;
    yield* ready;
    if (cause) throw new UserError(`The ${compression} data cannot be read to its end: ${cause}.`);
  } finally {
    inflater.destroy();
  }
}

/** Recorders keep the Content-Encoding header whether or not they decoded the body, so its first bytes decide. */
export function compressionOf(start: Buffer, contentEncoding: string): Compression | undefined {
  const magic = start.toString("hex", 0, 4);
  if (magic.startsWith("1f8b")) return "gzip";
  if (magic === "28b52ffd") throw new UserError("The body is compressed with zstd, which Deltascope cannot read.");
  const text = new TextDecoder().decode(start.subarray(0, 256), { stream: true });
  if (!/[^\P{Cc}\s]|\ufffd/u.test(text)) return undefined;
  if (/\bbr\b/i.test(contentEncoding)) return "Brotli";
  if (!/\bdeflate\b/i.test(contentEncoding)) return undefined;
  // Some servers leave out the zlib header that HTTP's deflate calls for.
  return magic[1] === "8" && Number.parseInt(magic.slice(0, 4), 16) % 31 === 0 ? "deflate" : "raw deflate";
}

/** Decodes one run of base64 or hex, or a JSON list of separately encoded runs, as Polly writes. */
export async function* unarmoured(pieces: Pieces, encoding: "base64" | "hex"): AsyncIterable<Buffer> {
  let rest = "";
  for await (const piece of pieces) {
    const runs = (rest + piece.toString("latin1").replace(/[\s[\]"]+/g, "")).split(",");
    const last = runs.pop() as string;
    const whole = last.length - (last.length % 4);
    rest = last.slice(whole);
    yield Buffer.concat([...runs, last.slice(0, whole)].map((run) => Buffer.from(run, encoding)));
  }
  yield Buffer.from(rest, encoding);
}
