import { isUtf8 } from "node:buffer";
import { setImmediate } from "node:timers/promises";
import { type Context, createContext, Script } from "node:vm";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { BrotliDecompress, Gunzip, Inflate, InflateRaw } from "minizlib";
import type { Platform } from "../core/platform";

/** Unlike zlib's own streams these answer at once, so each event keeps the time of its network read. */
const INFLATERS = { gzip: Gunzip, deflate: Inflate, "raw deflate": InflateRaw, br: BrotliDecompress };

let sandbox: { context: Context; script: Script } | undefined;

export const platform: Platform = {
  createInflater(format, maxBytes, onData) {
    const options = { maxOutputLength: maxBytes, objectMode: false } as const;
    return new INFLATERS[format](options).on("data", onData).on("error", (error) => {
      const { code, message } = error as NodeJS.ErrnoException;
      throw code === "ERR_BUFFER_TOO_LARGE" ? new RangeError() : new Error(message.replace(/^zlib: /, ""));
    });
  },

  // The result is copied because zlib may return a view of a larger buffer.
  compressBlock: (bytes) => Buffer.from(deflateRawSync(bytes, { level: 1 })),
  // With room for a whole block, zlib need not join pieces of it.
  decompressBlock: (bytes) => inflateRawSync(bytes, { chunkSize: 320 * 1024 }),

  // Only a `vm` timeout can interrupt a regular expression.
  testPattern(pattern, text, timeout) {
    sandbox ??= { context: createContext(), script: new Script("test()") };
    sandbox.context.test = (): boolean => pattern.test(text);
    try {
      return sandbox.script.runInContext(sandbox.context, { timeout });
    } catch {
      return undefined;
    }
  },

  isUtf8,

  // After an I/O callback, the first immediate runs before any timer or further I/O.
  yieldToEventLoop: () => setImmediate().then(() => setImmediate()),
};
